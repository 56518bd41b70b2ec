import java.lang.ref.SoftReference;
import java.lang.ref.WeakReference;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;
import java.util.function.IntSupplier;
import java.util.function.Supplier;

/**
 * Plants objects, each class of them under one kind of holder. It answers each line of input, after
 * adding a hundred sessions. An argument is a number of links to keep besides.
 */
final class Holders {
    static final Map<Integer, Session> SESSIONS = new HashMap<>();
    static final ThreadLocal<List<Context>> CURRENT = new ThreadLocal<>();
    static final Till TILL = new Till();
    static IntSupplier callback;
    static Ring ring;
    static SoftReference<List<Cached>> cache;
    static WeakReference<Object> watched;
    static Link links;

    static final class Session {
        final String secret = "secret-" + SESSIONS.size();
    }

    static final class Till {
        final List<Receipt> receipts = new LinkedList<>();
    }

    static final class Receipt {}

    static final class Captured {}

    static final class Context {}

    static final class Local {}

    static final class Cached {}

    static final class Garbage {
        Garbage other = this;
    }

    static final class Ring {
        Ring next;
    }

    static final class Link {
        final Link next = links;
        final int[] payload = new int[2];
    }

    /** Gaps that fields of a subclass fill, or do not, by the version. */
    static class Wide {
        long number;
    }

    static class Narrow extends Wide {
        byte flag;
    }

    static final class Mixed extends Narrow {
        short small;
        Object held;
    }

    static final List<Object> SHAPES = new ArrayList<>();

    private Holders() {}

    static native void stopCatchingQuit();

    static <T> List<T> fill(List<T> list, int count, Supplier<? extends T> maker) {
        for (int i = 0; i < count; i++) {
            list.add(maker.get());
        }
        return list;
    }

    static void addSessions(int count) {
        for (int i = 0; i < count; i++) {
            SESSIONS.put(SESSIONS.size(), new Session());
        }
    }

    static void plant(int linkCount) {
        List<Captured> captured = fill(new ArrayList<>(), 3000, Captured::new);
        Ring last = ring = new Ring();

        addSessions(1000);
        fill(TILL.receipts, 2000, Receipt::new);
        callback = () -> captured.size();
        for (int i = 1; i < 6000; i++) {
            last = last.next = new Ring();
        }
        last.next = ring;
        cache = new SoftReference<>(fill(new ArrayList<>(), 7000, Cached::new));
        watched = new WeakReference<>(TILL.receipts);
        fill(SHAPES, 1000, Wide::new);
        fill(SHAPES, 1000, Narrow::new);
        fill(SHAPES, 1000, Mixed::new);
        fill(SHAPES, 1000, () -> new char[SHAPES.size() % 9]);
        fill(SHAPES, 1000, () -> new long[SHAPES.size() % 9]);
        fill(SHAPES, 1000, () -> new Mixed[SHAPES.size() % 9]);
        for (int i = 0; i < linkCount; i++) {
            links = new Link();
        }
    }

    static void work(CountDownLatch planted) {
        List<Local> local = fill(new ArrayList<>(), 5000, Local::new);

        CURRENT.set(fill(new ArrayList<>(), 4000, Context::new));
        planted.countDown();
        try {
            Thread.sleep(Long.MAX_VALUE);
        } catch (InterruptedException unexpected) {
            System.out.println(local.size());
        }
    }

    /** From Java 21 on, leaves a thousand virtual threads with their frames in the heap. */
    static void parkVirtualThreads() throws Exception {
        Runnable wait = () -> {
            while (true) {
                LockSupport.park();
            }
        };

        for (int i = 0; Harness.version() >= 21 && i < 1000; i++) {
            Method start = Thread.class.getMethod("startVirtualThread", Runnable.class);

            SHAPES.add(start.invoke(null, wait));
        }
        for (Object shape : SHAPES) {
            while (shape instanceof Thread && ((Thread) shape).getState() != Thread.State.WAITING) {
                Thread.sleep(1);
            }
        }
    }

    public static void main(String[] arguments) throws Exception {
        CountDownLatch planted = new CountDownLatch(1);
        Thread worker = new Thread(() -> work(planted), "order-worker-of-the-shop-№1");

        if (Boolean.getBoolean("uncaught")) {
            System.loadLibrary("natives");
            stopCatchingQuit();
        }
        worker.setDaemon(true);
        worker.start();
        plant(arguments.length > 0 ? Integer.parseInt(arguments[0]) : 0);
        planted.await();
        if (Boolean.getBoolean("virtual")) {
            parkVirtualThreads();
        }
        fill(new ArrayList<>(), 8000, Garbage::new);
        System.out.println("ready");
        while (System.in.read() >= 0) {
            addSessions(100);
            System.out.println("added");
        }
    }
}
