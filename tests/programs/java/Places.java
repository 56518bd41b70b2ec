import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Method;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.Stream;

/** Reaches one place by every kind of call, often enough for all of them to be compiled. */
final class Places {
    private static final long TURNS = 400;
    private static final RuntimeException FAILURE = new IllegalStateException();
    private static Method reflected;
    private static MethodHandle handle;

    private interface Greeter {
        default void greet() {
            Harness.here(TURNS);
        }
    }

    private static final class Cart implements Greeter {
        Cart() {
            Harness.here(TURNS);
        }

        synchronized void total() {
            greet();
        }
    }

    private static final class Key {
        @Override
        public int hashCode() {
            Harness.here(TURNS);
            return 1;
        }

        @Override
        public boolean equals(Object other) {
            return other == this;
        }
    }

    private Places() {}

    private static native void throughC();

    static void target() {
        Harness.here(TURNS);
    }

    static void größe𝒳() {
        Harness.here(TURNS);
    }

    static void descend(int depth) {
        if (depth == 0) {
            throughC();
        } else {
            descend(depth - 1);
        }
    }

    static void recover() {
        try {
            throw FAILURE;
        } catch (IllegalStateException expected) {
            Harness.here(TURNS);
        }
    }

    /** The line table goes backwards here, and then further forwards than one byte holds. */
    static void loop() {
        for (int i = 0;
                i < 1;
                Harness.here(TURNS)) {
            i++;
        }
        Harness.sink += Harness.sink % 3
                + Harness.sink % 5
                + Harness.sink % 7
                + Harness.sink % 11
                + Harness.sink % 13
                + Harness.sink % 17;
        Harness.here(TURNS);
    }

    static void round(Map<Key, String> map) throws Throwable {
        Runnable reference = Places::target;

        new Cart().total();
        map.put(new Key(), "");
        map.clear();
        Stream.of(1).map(item -> item + 1).forEach(item -> Harness.here(TURNS));
        reference.run();
        reflected.invoke(null);
        handle.invokeExact();
        throughC();
        größe𝒳();
        descend(150);
        recover();
        loop();
    }

    public static void main(String[] arguments) throws Throwable {
        Map<Key, String> map = new HashMap<>();
        long end = Long.MAX_VALUE;

        System.loadLibrary("natives");
        reflected = Places.class.getDeclaredMethod("target");
        handle = MethodHandles.lookup()
                .findStatic(Places.class, "target", MethodType.methodType(void.class));
        // Reflection changes its ways during the first calls.
        for (int turn = -200; turn % 16 != 0 || Harness.cpuTime() < end; turn++) {
            if (turn == 0) {
                end = Harness.ready(arguments[0]);
            }
            Harness.tracing = turn == 0;
            round(map);
        }
        Harness.done();
    }
}
