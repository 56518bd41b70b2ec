import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.zip.Adler32;
import java.util.zip.CRC32;
import java.util.zip.Checksum;
import javax.crypto.Cipher;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.IvParameterSpec;
import javax.crypto.spec.SecretKeySpec;

/**
 * Spends its time in the code that the JVM writes in assembly: intrinsics, stubs and barriers. Its
 * arguments are the seconds to work for, and the kinds of work. Each kind is a method whose name
 * begins with "do", and whose callers are always those that the program prints.
 */
final class Intrinsics {
    private static final int TURNS_TO_COMPILE = 12_000;
    private static final long SLICE_NANOSECONDS = 2_000_000;
    private static final Random RANDOM = new Random(1);
    private static final SecretKeySpec AES = new SecretKeySpec(new byte[16], "AES");
    private static final SecretKeySpec CHACHA = new SecretKeySpec(new byte[32], "ChaCha20");
    private static final String[] TEXTS = {text('x'), text('x'), text('ж'), text('ж')};
    private static final String[] WORDS = {"needle", "e", "le", "xxxxxxxxxxxxxxxxxxxxneedle", "жn"};
    private static final byte[] BYTES = new byte[1024];
    private static final byte[] MORE_BYTES = new byte[2048];
    private static final int[] NUMBERS = new int[1024];
    private static final Object[] OBJECTS = new Object[256];
    private static final BigInteger LARGE = new BigInteger(2048, RANDOM).setBit(0);
    private static final BigInteger MODULUS = new BigInteger(512, RANDOM).setBit(0);
    private static final Map<Integer, List<Integer>> TABLE = new HashMap<>();
    private static final Map<String, Cipher> CIPHERS = new HashMap<>();
    private static final Map<String, Callable<Object>> KINDS = new HashMap<>();
    /** Java 8 lacks SHA-3, ChaCha20, CRC32C and Arrays.mismatch. */
    private static final int LACKING = Harness.version() == 8 ? 1 : 0;
    private static final MethodHandle MISMATCH;
    private static final Checksum CASTAGNOLI;
    private static MethodHandle handle = MethodHandles.identity(Object.class);
    private static int turn;
    private static Object kept;

    static {
        KINDS.put("search", Intrinsics::doSearch);
        KINDS.put("compare", Intrinsics::doCompare);
        KINDS.put("encode", Intrinsics::doEncode);
        KINDS.put("arrays", Intrinsics::doArrays);
        KINDS.put("digests", Intrinsics::doDigests);
        KINDS.put("ciphers", Intrinsics::doCiphers);
        KINDS.put("checksums", Intrinsics::doChecksums);
        KINDS.put("math", Intrinsics::doMath);
        KINDS.put("integers", Intrinsics::doIntegers);
        KINDS.put("barriers", Intrinsics::doBarriers);
        try {
            MISMATCH = LACKING == 1 ? null : MethodHandles.lookup().findStatic(
                    Arrays.class, "mismatch", MethodType.methodType(int.class, byte[].class, byte[].class));
            CASTAGNOLI = LACKING == 1
                    ? new CRC32()
                    : (Checksum) Class.forName("java.util.zip.CRC32C").getConstructor().newInstance();
        } catch (ReflectiveOperationException unexpected) {
            throw new AssertionError(unexpected);
        }
    }

    private Intrinsics() {}

    private static String text(char letter) {
        return String.join("", Collections.nCopies(600, String.valueOf(letter))) + "needle";
    }

    static Object doSearch() {
        String text = TEXTS[turn % TEXTS.length];

        return text.indexOf(WORDS[turn % WORDS.length])
                + text.indexOf("need")
                + text.indexOf("a long constant needle")
                + text.indexOf('n')
                + "abc".indexOf(WORDS[turn % 3]);
    }

    static Object doCompare() {
        String text = TEXTS[turn % TEXTS.length];
        int sum = 0;

        for (String other : TEXTS) {
            sum += text.compareTo(other) + (text.equals(other) ? 1 : 0);
        }
        try {
            sum += MISMATCH == null ? 0 : (int) MISMATCH.invokeExact(BYTES, MORE_BYTES);
        } catch (Throwable unexpected) {
            throw new AssertionError(unexpected);
        }
        return sum + Arrays.hashCode(NUMBERS);
    }

    static Object doEncode() {
        String text = TEXTS[turn % TEXTS.length];

        kept = new String(text.toCharArray()).getBytes(StandardCharsets.ISO_8859_1);
        kept = new String(BYTES, StandardCharsets.UTF_8).getBytes(StandardCharsets.UTF_8);
        return Base64.getDecoder().decode(Base64.getEncoder().encode(BYTES));
    }

    static Object doArrays() {
        Arrays.fill(NUMBERS, turn);
        for (int i = 0; i < NUMBERS.length; i++) {
            NUMBERS[i] = NUMBERS[i] * 3 + i;
        }
        System.arraycopy(NUMBERS, 0, NUMBERS, 1, turn % NUMBERS.length);
        Arrays.fill(OBJECTS, WORDS[turn % WORDS.length]);
        kept = Arrays.copyOf(OBJECTS, OBJECTS.length, CharSequence[].class);
        kept = OBJECTS.clone();
        Arrays.sort(NUMBERS, 0, 100);
        return ByteBuffer.wrap(MORE_BYTES).asIntBuffer().put(NUMBERS, 0, 256);
    }

    static Object doDigests() throws Exception {
        String[] names = {"MD5", "SHA-1", "SHA-256", "SHA-512", "SHA3-256"};

        return MessageDigest.getInstance(names[turn % (names.length - LACKING)]).digest(BYTES);
    }

    static Object doCiphers() throws Exception {
        String[] names = {
            "AES/ECB/NoPadding", "AES/CBC/NoPadding", "AES/CTR/NoPadding", "AES/GCM/NoPadding",
            "ChaCha20-Poly1305"
        };
        String name = names[turn % (names.length - LACKING)];
        byte[] nonce = ByteBuffer.allocate(16).putInt(turn).array();

        if (!CIPHERS.containsKey(name)) {
            CIPHERS.put(name, Cipher.getInstance(name));
        }

        Cipher cipher = CIPHERS.get(name);

        if (name.contains("ECB")) {
            cipher.init(Cipher.DECRYPT_MODE, AES);
        } else if (name.contains("GCM")) {
            cipher.init(Cipher.ENCRYPT_MODE, AES, new GCMParameterSpec(128, nonce));
        } else if (name.contains("AES")) {
            cipher.init(Cipher.DECRYPT_MODE, AES, new IvParameterSpec(nonce));
        } else {
            cipher.init(Cipher.ENCRYPT_MODE, CHACHA, new IvParameterSpec(nonce, 0, 12));
        }
        return cipher.doFinal(BYTES, 0, BYTES.length, MORE_BYTES);
    }

    static Object doChecksums() {
        CRC32 crc = new CRC32();
        Adler32 adler = new Adler32();

        crc.update(MORE_BYTES);
        CASTAGNOLI.update(MORE_BYTES, 0, MORE_BYTES.length);
        adler.update(MORE_BYTES);
        return crc.getValue() + CASTAGNOLI.getValue() + adler.getValue();
    }

    static Object doMath() {
        double value = turn % 2 == 0 ? turn : turn * 1e20;

        return Math.sin(value) + Math.cos(value) + Math.tan(value) + Math.log(value)
                + Math.log10(value) + Math.exp(1 / value) + Math.pow(value, 0.3)
                + Math.tanh(1 / value) + Math.cbrt(value) + value % 7.5
                + (long) value + (int) (float) value + Math.round(value);
    }

    static Object doIntegers() {
        kept = LARGE.multiply(MODULUS).shiftLeft(turn % 31).shiftRight(7);
        kept = LARGE.pow(2);
        return MODULUS.shiftRight(9).modPow(BigInteger.valueOf(17), MODULUS);
    }

    static Object doBarriers() {
        for (int i = 0; i < 8; i++) {
            kept = TABLE.put(RANDOM.nextInt(100_000), new ArrayList<>(Arrays.asList(i, turn)));
        }
        try {
            return handle.invokeExact(kept);
        } catch (Throwable unexpected) {
            throw new AssertionError(unexpected);
        }
    }

    /** It leaves return addresses on the stack, where the frames of the work then lie. */
    static int decoy(int depth) {
        return depth == 0 ? turn : decoy(depth - 1) + 1;
    }

    static void step(Callable<Object> kind) throws Exception {
        if (Harness.tracing) {
            Harness.here(0);
        }
        turn = decoy(4) - 3;
        kept = kind.call();
    }

    static void slice(Callable<Object> kind, int turns, long nanoseconds) throws Exception {
        for (long end = System.nanoTime() + nanoseconds; System.nanoTime() < end || turns > 0; ) {
            for (int i = 0; i < 16; i++, turns--) {
                step(kind);
            }
        }
    }

    public static void main(String[] arguments) throws Exception {
        List<String> kinds = Arrays.asList(arguments).subList(1, arguments.length);

        for (String kind : kinds) {
            slice(KINDS.get(kind), TURNS_TO_COMPILE, 0);
        }
        for (long end = Harness.ready(arguments[0]); Harness.cpuTime() < end; ) {
            for (String kind : kinds) {
                slice(KINDS.get(kind), 0, SLICE_NANOSECONDS);
            }
        }
        Harness.tracing = true;
        slice(Intrinsics::doMath, 1, 0);
        Harness.done();
    }
}
