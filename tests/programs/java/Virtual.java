/** Works in a virtual thread, before and after it has been taken off its carrier. Needs 21. */
final class Virtual {
    private static final long TURNS = 100_000;

    private Virtual() {}

    static void descend(int depth, boolean collect) {
        if (depth > 0) {
            descend(depth - 1, collect);
            if (depth % 50 == 0) {
                Harness.here(TURNS);
            }
            return;
        }
        Thread.yield();
        // A chunk that a collection has seen is thawed in another way, and is not added to.
        if (collect) {
            System.gc();
        }
        Thread.yield();
        Harness.here(TURNS);
    }

    static void work(int rounds) {
        for (int round = 0; round < rounds; round++) {
            Harness.tracing = round == 0;
            Harness.here(TURNS);
            descend(120, round % 200 == 199);
        }
    }

    public static void main(String[] arguments) throws Exception {
        Runnable task = () -> work(Integer.parseInt(arguments[0]));

        Harness.ready("0");
        ((Thread) Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, task))
                .join();
        Harness.done();
    }
}
