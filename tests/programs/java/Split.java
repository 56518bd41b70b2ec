/** Shares its time between three methods, and prints the nanoseconds of CPU that each took. */
final class Split {
    private Split() {}

    static void large() {
        Harness.spin(500_000);
    }

    static void medium() {
        for (int i = 0; i < 3000; i++) {
            Harness.spin(100);
        }
    }

    static void small() {
        StringBuilder text = new StringBuilder();

        for (int i = 0; i < 2000; i++) {
            text.append(i);
        }
        Harness.sink += text.toString().hashCode();
    }

    public static void main(String[] arguments) throws Exception {
        Runnable[] parts = {Split::large, Split::medium, Split::small};
        long[] spent = new long[parts.length];
        long end = Harness.ready(arguments[0]);

        for (long now = Harness.cpuTime(); now < end; ) {
            for (int i = 0; i < parts.length; i++) {
                long start = now;

                parts[i].run();
                now = Harness.cpuTime();
                spent[i] += now - start;
            }
        }
        Harness.OUT.println(spent[0] + " " + spent[1] + " " + spent[2]);
        Harness.done();
    }
}
