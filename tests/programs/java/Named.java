import java.util.concurrent.Semaphore;

/**
 * Threads with names that the kernel cannot hold, while garbage is collected. Each name is borne
 * only in the method of one letter, and is printed with it.
 */
final class Named {
    private static final Semaphore WAITING = new Semaphore(0);
    private static final Semaphore RENAMED = new Semaphore(0);
    private static long nanoseconds;
    private static volatile Object kept;

    private Named() {}

    static void work(String method) {
        Harness.OUT.println(method + " " + Thread.currentThread().getName());
        for (long end = Harness.cpuTime() + nanoseconds; Harness.cpuTime() < end; ) {
            for (int i = 0; i < 1000; i++) {
                kept = "a string that is no thread's name " + i;
            }
        }
    }

    static void a() {
        work("a");
    }

    static void b() {
        work("b");
    }

    static void c() {
        work("c");
    }

    static void d() {
        work("d");
    }

    static void e() {
        work("e");
    }

    static void f() {
        work("f");
    }

    static void changing() {
        b();
        Thread.currentThread().setName("payment-gateway-worker-" + 2);
        c();
        Thread.currentThread().setName("brief");
        d();
        WAITING.release();
        RENAMED.acquireUninterruptibly();
        e();
    }

    public static void main(String[] arguments) throws Exception {
        Thread changing = new Thread(Named::changing, "payment-gateway-worker-1");
        Thread wide = new Thread(Named::f, "обработчик-заказов-𝒳");

        nanoseconds = (long) (Double.parseDouble(arguments[0]) * 1e9);
        Harness.ready("0");
        a();
        changing.start();
        WAITING.acquire();
        changing.setName(new String("renamed-from-outside-größe".toCharArray()));
        RENAMED.release();
        changing.join();
        wide.start();
        wide.join();
        Harness.done();
    }
}
