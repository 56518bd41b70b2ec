/** All its time goes to a small method: one with a loop, or with -Dstraight=true one without. */
final class Inlined {
    private Inlined() {}

    static long looping(long value) {
        while (value % 64 != 0) {
            value = value * 5 + (value >>> 9) + 1;
        }
        return value;
    }

    static long straight(long value) {
        return value / (value % 1021 | 1) / (value % 509 | 1) + value;
    }

    static long caller(long value, boolean straight) {
        for (int i = 0; i < 50; i++) {
            value = straight ? straight(value + i) : looping(value + i);
        }
        return value;
    }

    public static void main(String[] arguments) throws Exception {
        boolean straight = Boolean.getBoolean("straight");
        long end = Long.MAX_VALUE;

        for (int turn = -20_000; turn % 1024 != 0 || Harness.cpuTime() < end; turn++) {
            if (turn == 0) {
                end = Harness.ready(arguments[0]);
            }
            Harness.sink += caller(turn, straight);
        }
        Harness.done();
    }
}
