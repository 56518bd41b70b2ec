import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.locks.ReentrantLock;

/**
 * Parked virtual threads, in each kind of container. It prints the JVM's own trace for each of the
 * named ones, and how many there are in all. Needs 21.
 */
final class Unmounted {
    private static final int CROWD = 200;
    private static final int FIRST_TO_UNMOUNT_AT_MONITORS = 24;
    private static final List<Thread> THREADS = new ArrayList<>();
    private static final ReentrantLock LOCK = new ReentrantLock();
    private static final Object MONITOR = new Object();
    private static final boolean UNMOUNTS_AT_MONITORS = Harness.version() >= FIRST_TO_UNMOUNT_AT_MONITORS;

    private Unmounted() {}

    static void doze(int depth) throws InterruptedException {
        if (depth > 0) {
            doze(depth - 1);
        }
        Thread.sleep(1_000_000);
    }

    static void enter(Locks.Work work) throws Exception {
        synchronized (MONITOR) {
            work.run();
        }
    }

    static void hold() throws Exception {
        LOCK.lock();
        if (UNMOUNTS_AT_MONITORS) {
            enter(() -> doze(0));
        }
        doze(0);
    }

    static ThreadFactory factory(String name) throws Exception {
        Object builder = Thread.class.getMethod("ofVirtual").invoke(null);
        ThreadFactory virtual = (ThreadFactory) Class.forName("java.lang.Thread$Builder")
                .getMethod("factory").invoke(builder);

        return work -> {
            Thread thread = virtual.newThread(work);
            thread.setName(name);
            THREADS.add(thread);
            return thread;
        };
    }

    static void awaitParked() {
        while (THREADS.stream().anyMatch(thread -> thread.getState() == Thread.State.RUNNABLE)) {
            Thread.yield();
        }
    }

    static void start(String name, Locks.Work work) throws Exception {
        factory(name).newThread(Locks.unchecked(work)).start();
        awaitParked();
    }

    static void report(Thread thread) {
        List<String> places = new ArrayList<>();

        for (StackTraceElement frame : thread.getStackTrace()) {
            places.add(frame.getFileName() + ":" + frame.getLineNumber());
        }
        System.out.printf("virtual thread #%d \"%s\"\t%s%n", thread.getId(), thread.getName(),
                String.join(" ", places));
    }

    public static void main(String[] arguments) throws Exception {
        ServerSocket server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
        Executor each = (Executor) Executors.class
                .getMethod("newThreadPerTaskExecutor", ThreadFactory.class).invoke(null, factory(""));

        start("sleeper", () -> doze(3));
        start("acceptor", server::accept);
        start("holder", Unmounted::hold);
        start("locker", LOCK::lock);
        start("latched", new CountDownLatch(1)::await);
        if (UNMOUNTS_AT_MONITORS) {
            start("enterer", () -> enter(() -> doze(0)));
        }
        // A collection changes the frames of those before it.
        System.gc();
        Executors.newFixedThreadPool(1, factory("pooled"))
                .execute(Locks.unchecked(new LinkedBlockingQueue<>()::take));
        for (int i = 0; i < CROWD; i++) {
            each.execute(Locks.unchecked(() -> doze(1)));
        }
        Thread platform = new Thread(LOCK::lock, "platform");
        platform.start();
        awaitParked();
        while (platform.getState() == Thread.State.RUNNABLE) {
            Thread.yield();
        }
        THREADS.stream().filter(thread -> !thread.getName().isEmpty()).forEach(Unmounted::report);
        System.out.println(THREADS.size());
        System.in.read();
    }
}
