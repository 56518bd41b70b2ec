/** Has native code run on damaged copies of its stack. */
final class Scribbled {
    private Scribbled() {}

    private static native void onDamagedStack(long turns);

    static void interpreted(int depth, long turns) {
        if (depth == 0) {
            onDamagedStack(turns);
        } else {
            compiled(depth - 1, turns);
        }
    }

    static void compiled(int depth, long turns) {
        interpreted(depth, turns);
    }

    public static void main(String[] arguments) throws Exception {
        System.loadLibrary("natives");
        for (int i = 0; i < 1000; i++) {
            compiled(4, 0);
        }
        for (long end = Harness.ready(arguments[0]); Harness.cpuTime() < end; ) {
            compiled(4, 200_000);
        }
        Harness.done();
    }
}
