import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.security.MessageDigest;
import java.util.function.LongUnaryOperator;

/**
 * Spends its time entering and leaving frames, in every way that the JVM has. Each method is named
 * for its one caller: aB is called only by a. So any stack with a frame too many or too few shows.
 */
final class Stress {
    private static final byte[] FROM = new byte[300];
    private static final byte[] TO = new byte[300];
    private static final RuntimeException FAILURE = new IllegalStateException();
    private static final Shape[] SHAPES = {new Square(), new Circle(), new Line()};
    private static final Base[] BASES = {new Square(), new Circle(), new Line()};
    private static final LongUnaryOperator LAMBDA = value -> aLA(value);
    private static MethodHandle handle;
    private static MessageDigest digest;
    private static Object kept;

    private interface Shape {
        long aIA(long value);
    }

    private abstract static class Base {
        abstract long aVA(long value, long b, long c, long d, long e, long f, long g, long h);
    }

    private static final class Square extends Base implements Shape {
        @Override
        public long aIA(long value) {
            return aIAA(value) + 1;
        }

        @Override
        long aVA(long value, long b, long c, long d, long e, long f, long g, long h) {
            return aVAA(value + h) + g;
        }
    }

    private static final class Circle extends Base implements Shape {
        @Override
        public long aIA(long value) {
            return aIAA(value);
        }

        @Override
        long aVA(long value, long b, long c, long d, long e, long f, long g, long h) {
            return value + b + c + d + e + f + g + h;
        }
    }

    private static final class Line extends Base implements Shape {
        @Override
        public long aIA(long value) {
            return value;
        }

        @Override
        long aVA(long value, long b, long c, long d, long e, long f, long g, long h) {
            return aVAA(h);
        }
    }

    private Stress() {}

    static long aIAA(long value) {
        return value * 3;
    }

    static long aVAA(long value) {
        return BASES[(int) (value & 1)] instanceof Shape ? value : 0;
    }

    static long aI(int turn) {
        return SHAPES[turn % 3].aIA(turn);
    }

    static long aV(int turn) {
        return BASES[turn % 3].aVA(turn, 1, 2, 3, 4, 5, 6, 7);
    }

    static long aLA(long value) {
        return value + 1;
    }

    static long aL(int turn) {
        return LAMBDA.applyAsLong(turn);
    }

    static long aHA(long value) {
        return value ^ 5;
    }

    static long aH(int turn) throws Throwable {
        return (long) handle.invokeExact((long) turn);
    }

    static long aEAA(int turn) {
        if (turn % 64 == 0) {
            throw FAILURE;
        }
        return turn;
    }

    static long aEA(int turn) {
        return aEAA(turn) + 1;
    }

    static long aE(int turn) {
        try {
            return aEA(turn);
        } catch (IllegalStateException expected) {
            return 0;
        }
    }

    static synchronized long aS(int turn) {
        System.arraycopy(FROM, 0, TO, 0, turn % FROM.length);
        kept = new long[turn % 8];
        if (turn % 64 == 0) {
            digest.update(FROM);
        }
        return Float.floatToRawIntBits(turn) + (turn % 16 == 0 ? kept.hashCode() : 0);
    }

    static long a(int turn) throws Throwable {
        return aI(turn) + aV(turn) + aL(turn) + aH(turn) + aE(turn) + aS(turn);
    }

    public static void main(String[] arguments) throws Throwable {
        MethodType type = MethodType.methodType(long.class, long.class);
        long sum = 0;

        handle = MethodHandles.lookup().findStatic(Stress.class, "aHA", type);
        digest = MessageDigest.getInstance("SHA-256");
        for (long end = Harness.ready(arguments[0]); Harness.cpuTime() < end; ) {
            for (int turn = 0; turn < 1000; turn++) {
                sum += a(turn);
            }
        }
        kept = sum;
        Harness.done();
    }
}
