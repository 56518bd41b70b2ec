import java.io.IOException;

/** Prints a line and waits for its input, below compiled and interpreted frames. */
public final class Asleep {
    private Asleep() {}

    private static int downOne(int depth) throws IOException {
        return down(depth - 1) + 1;
    }

    private static synchronized int down(int depth) throws IOException {
        return depth > 0 ? downOne(depth) : pause();
    }

    private static int pause() throws IOException {
        System.out.println("ready");
        return System.in.read();
    }

    public static void main(String[] arguments) throws IOException {
        down(3);
    }
}
