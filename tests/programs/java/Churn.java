import java.lang.management.ManagementFactory;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Paths;

/**
 * Loads, runs and unloads classes that differ only in their names, so that each gets the memory of
 * an earlier one. viaN calls only Churn$KindN.workN. Prints how many classes were unloaded.
 */
final class Churn {
    public static final class KindX implements Runnable {
        private static long value;

        static void workX() {
            for (long turn = 0; turn < 30; turn++) {
                value = value * 31 + turn;
            }
        }

        @Override
        public void run() {
            for (int i = 0; i < 20_000; i++) {
                workX();
            }
        }
    }

    private static final class Loader extends ClassLoader {
        Runnable make(String template, int kind) throws ReflectiveOperationException {
            byte[] bytes = template.replace("KindX", "Kind" + kind)
                    .replace("workX", "work" + kind)
                    .getBytes(StandardCharsets.ISO_8859_1);

            return (Runnable) defineClass(null, bytes, 0, bytes.length).getConstructor().newInstance();
        }
    }

    private Churn() {}

    static void via0(Runnable work) {
        work.run();
    }

    static void via1(Runnable work) {
        work.run();
    }

    static void via2(Runnable work) {
        work.run();
    }

    static void runOnce(String template, int kind) throws ReflectiveOperationException {
        Runnable work = new Loader().make(template, kind);

        for (long end = Harness.cpuTime() + 8_000_000; Harness.cpuTime() < end; ) {
            if (kind == 0) {
                via0(work);
            } else if (kind == 1) {
                via1(work);
            } else {
                via2(work);
            }
        }
    }

    public static void main(String[] arguments) throws Exception {
        byte[] bytes = Files.readAllBytes(Paths.get(Churn.class.getResource("Churn$KindX.class").toURI()));
        String template = new String(bytes, StandardCharsets.ISO_8859_1);
        long end = Harness.ready(arguments[0]);

        for (int turn = 0; turn < 30 || Harness.cpuTime() < end; turn++) {
            runOnce(template, turn % 3);
            System.gc();
        }
        Harness.OUT.println(ManagementFactory.getClassLoadingMXBean().getUnloadedClassCount());
        Harness.done();
    }
}
