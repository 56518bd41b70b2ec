import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStreamWriter;
import java.io.PrintWriter;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.nio.charset.StandardCharsets;

/** What the test programs share: waiting for the recording, their clock, and their own traces. */
final class Harness {
    static final PrintWriter OUT = new PrintWriter(
            new OutputStreamWriter(new FileOutputStream(FileDescriptor.out), StandardCharsets.UTF_8), true);
    static boolean tracing;
    static long sink;

    private static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();

    private Harness() {}

    static long cpuTime() {
        return THREADS.getCurrentThreadCpuTime();
    }

    /** Waits for a line of input. Gives the CPU time at which the work is to end. */
    static long ready(String seconds) throws IOException {
        OUT.println("ready");
        System.in.read();
        return cpuTime() + (long) (Double.parseDouble(seconds) * 1e9);
    }

    /** Stays alive until the input ends, so that late samples can be finished. */
    static void done() throws IOException {
        OUT.println("done");
        System.in.read();
    }

    /** The major version of Java. Up to 8 it is written as 1.8. */
    static int version() {
        return Integer.parseInt(System.getProperty("java.specification.version").replace("1.", ""));
    }

    static void spin(long turns) {
        long value = sink;

        for (long turn = 0; turn < turns; turn++) {
            value = value * 31 + (turn ^ value >>> 7);
        }
        sink = value;
    }

    /** A place to be sampled at. While tracing, it prints its callers as a folded stack. */
    static void here(long turns) {
        if (tracing) {
            print(new Throwable().getStackTrace());
        }
        spin(turns);
    }

    private static void print(StackTraceElement[] trace) {
        StringBuilder line = new StringBuilder();

        for (int i = trace.length - 1; i > 0; i--) {
            StackTraceElement frame = trace[i];

            line.append(frame.getClassName()).append('.').append(frame.getMethodName());
            if (frame.getFileName() != null) {
                line.append(" (").append(frame.getFileName());
                line.append(frame.getLineNumber() > 0 ? ":" + frame.getLineNumber() : "");
                line.append(')');
            }
            line.append(';');
        }
        OUT.println(line);
    }
}
