import java.util.concurrent.CountDownLatch;

/**
 * A thread is blocked on a monitor that another holds, while a third is in
 * Object.wait. With "timed" it prints how many microseconds the blocked one took to enter;
 * otherwise they stay so until stdin ends.
 */
public final class Monitors {
    private static final class Ledger {
    }

    private static final Object LEDGER = new Ledger();
    private static final Object BELL = new Object();

    private Monitors() {
    }

    private interface Work {
        void run() throws Exception;
    }

    private static Thread start(String name, Work work, Thread.State until) {
        Thread thread = new Thread(() -> {
            try {
                work.run();
            } catch (Exception e) {
                throw new IllegalStateException(e);
            }
        }, name);
        thread.setDaemon(true);
        thread.start();
        while (thread.getState() != until) {
            Thread.yield();
        }
        return thread;
    }

    private static void hold(CountDownLatch release) throws InterruptedException {
        synchronized (LEDGER) {
            release.await();
        }
    }

    private static void enter() {
        long start = System.nanoTime();
        long spent;
        synchronized (LEDGER) {
            spent = System.nanoTime() - start;
        }
        System.out.println("enter " + spent / 1000);
    }

    private static void listen() throws InterruptedException {
        synchronized (BELL) {
            BELL.wait();
        }
    }

    public static void main(String[] arguments) throws Exception {
        boolean timed = arguments.length > 0;
        CountDownLatch release = new CountDownLatch(1);

        start("listener", Monitors::listen, Thread.State.WAITING);
        start("holder", () -> hold(release), Thread.State.WAITING);
        if (timed) {
            System.out.println("ready");
            System.in.read();
        }
        Thread blocked = start("blocked", Monitors::enter, Thread.State.BLOCKED);
        if (timed) {
            Thread.sleep(800);
        } else {
            System.out.println("ready");
            System.in.read();
        }
        release.countDown();
        blocked.join();
        System.out.println("done");
        System.in.read();
    }
}
