/** Works below a compiled frame that has been thrown away. Run it with -Xbatch. */
final class Deoptimised {
    private static Animal animal = new Animal();
    private static long end;

    private static class Animal {
        int legs() {
            return 4;
        }
    }

    /** Loading this makes all code that inlined Animal.legs wrong. */
    private static final class Bird extends Animal {
        @Override
        int legs() {
            return 2;
        }
    }

    private Deoptimised() {}

    static void work() throws ClassNotFoundException {
        if (end != 0) {
            Class.forName("Deoptimised$Bird");
            for (Harness.tracing = true; Harness.cpuTime() < end; Harness.tracing = false) {
                Harness.here(100_000);
            }
        }
    }

    static int middle() throws ClassNotFoundException {
        work();
        return animal.legs();
    }

    static int outer() throws ClassNotFoundException {
        return middle() + 1;
    }

    public static void main(String[] arguments) throws Exception {
        for (int i = 0; i < 30_000; i++) {
            Harness.sink += outer();
        }
        end = Harness.ready(arguments[0]);
        outer();
        Harness.done();
    }
}
