import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.List;

/** Calls, allocates or collects, and prints the JVM's own account of that. */
public final class Events {
    static volatile Object sink;

    static final class Cart {
        long first, second, third, fourth, fifth, sixth;
    }

    private Events() {}

    static int fib(int number) {
        return number < 2 ? number : fib(number - 1) + fib(number - 2);
    }

    static void thrower(int depth) {
        if (depth == 0) {
            throw new IllegalStateException();
        }
        thrower(depth - 1);
    }

    static void catcher() throws InterruptedException {
        try {
            thrower(5);
        } catch (IllegalStateException expected) {
            long start = System.nanoTime();
            Thread.sleep(200);
            System.out.println((System.nanoTime() - start) / 1000);
        }
    }

    static void makeCarts() {
        for (int i = 0; i < 6_000_000; i++) {
            sink = new Cart();
        }
    }

    static void makeArrays() {
        for (int i = 0; i < 100; i++) {
            sink = new int[300_000];
        }
    }

    static void allocate() {
        com.sun.management.ThreadMXBean threads =
                (com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean();
        @SuppressWarnings("deprecation")
        long self = Thread.currentThread().getId();
        long start = threads.getThreadAllocatedBytes(self);
        makeCarts();
        long middle = threads.getThreadAllocatedBytes(self);
        makeArrays();
        long end = threads.getThreadAllocatedBytes(self);
        System.out.println((middle - start) + " " + (end - middle));
    }

    static void plant() {
        byte[][] kept = new byte[50_000][];
        for (int i = 0; i < kept.length; i++) {
            kept[i] = new byte[4000];
        }
        sink = kept;
    }

    static void fill(List<Object> kept) {
        for (int i = 0; i < 3_000_000; i++) {
            sink = new Cart();
            if (i % 10 == 0) {
                kept.add(sink);
            }
        }
    }

    static void collectByHand() {
        for (int i = 0; i < 3; i++) {
            System.gc();
        }
    }

    static void collect() {
        List<GarbageCollectorMXBean> collectors = ManagementFactory.getGarbageCollectorMXBeans();
        List<Object> kept = new ArrayList<>();
        long count = 0;
        long time = 0;
        fill(kept);
        collectByHand();
        sink = kept;
        for (GarbageCollectorMXBean collector : collectors) {
            count += collector.getCollectionCount();
            time += collector.getCollectionTime();
        }
        System.out.print(count);
        System.out.print(' ');
        System.out.println(time * 1000);
    }

    public static void main(String[] arguments) throws InterruptedException {
        if (arguments[0].equals("alloc")) {
            allocate();
        } else if (arguments[0].equals("gc")) {
            collect();
        } else if (arguments[0].equals("rss")) {
            plant();
        } else {
            fib(18);
            catcher();
        }
    }
}
