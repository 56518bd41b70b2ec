import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executors;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.concurrent.locks.StampedLock;

/**
 * Threads wait for locks that the main one holds, beside others that idle. With "timed" each
 * prints how many microseconds it waited; otherwise they stay so until a line on stdin.
 */
public final class Locks {
    private Locks() {
    }

    interface Work {
        void run() throws Exception;
    }

    static Runnable unchecked(Work work) {
        return () -> {
            try {
                work.run();
            } catch (Exception e) {
                throw new IllegalStateException(e);
            }
        };
    }

    private static Thread start(String name, Work work) {
        Thread thread = new Thread(unchecked(work), name);
        thread.start();
        while (thread.getState().compareTo(Thread.State.WAITING) < 0) {
            Thread.yield();
        }
        return thread;
    }

    private static void acquire(Lock lock) throws InterruptedException {
        long start = System.nanoTime();
        lock.tryLock(1000, TimeUnit.SECONDS);
        long spent = System.nanoTime() - start;
        System.out.println(Thread.currentThread().getName() + " " + spent / 1000);
    }

    private static void startIdlers() throws Exception {
        Thread first = start("idle queue", new LinkedBlockingQueue<>()::take);
        start("idle latch", new CountDownLatch(1)::await);
        start("idle permit", new Semaphore(0)::acquire);
        start("idle park", LockSupport::park);
        start("idle join", first::join);
        Executors.newFixedThreadPool(1, work -> new Thread(work, "idle pool")).submit(() -> 0).get();
        new ForkJoinPool(1).submit(() -> 0).get();
    }

    public static void main(String[] arguments) throws Exception {
        boolean timed = arguments.length > 0;
        ReentrantReadWriteLock shared = new ReentrantReadWriteLock();
        List<Lock> held = Arrays.asList(new ReentrantLock(), new ReentrantLock(true), shared.writeLock(),
                new StampedLock().asWriteLock());
        List<Thread> threads = new ArrayList<>();

        startIdlers();
        held.forEach(Lock::lock);
        if (timed) {
            System.out.println("ready");
            System.in.read();
        }
        threads.add(start("unfair", () -> acquire(held.get(0))));
        threads.add(start("fair", () -> acquire(held.get(1))));
        threads.add(start("reader", () -> acquire(shared.readLock())));
        threads.add(start("stamped", () -> acquire(held.get(3))));
        if (timed) {
            long start = System.nanoTime();
            Thread.sleep(600);
            System.out.println("held " + (System.nanoTime() - start) / 1000);
        } else {
            System.out.println("ready");
            System.in.read();
        }
        held.forEach(Lock::unlock);
        for (Thread thread : threads) {
            thread.join();
        }
        System.out.println("done");
        System.in.read();
        System.exit(0);
    }
}
