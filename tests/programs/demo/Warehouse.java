import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.zip.Deflater;

/** Takes stock, over and over: streams and lambdas, an intrinsic, and zlib through JNI. */
final class Warehouse {
    private record Item(String shelf, int weight) {}

    private Warehouse() {}

    static List<Item> receive(Random random) {
        return random.ints(2000, 0, 10_000)
                .mapToObj(weight -> new Item("shelf " + weight % 97, weight))
                .toList();
    }

    static Map<String, Integer> weigh(List<Item> items) {
        return items.stream()
                .sorted(Comparator.comparing(Item::shelf))
                .collect(Collectors.groupingBy(Item::shelf, Collectors.summingInt(Item::weight)));
    }

    static byte[] archive(byte[] report) throws NoSuchAlgorithmException {
        Deflater deflater = new Deflater();
        byte[] packed = new byte[report.length];

        deflater.setInput(report);
        deflater.finish();
        deflater.deflate(packed);
        deflater.end();
        return MessageDigest.getInstance("SHA-256").digest(packed);
    }

    public static void main(String[] arguments) throws NoSuchAlgorithmException {
        Random random = new Random(1);

        while (true) {
            String report = weigh(receive(random)).toString();

            System.out.println(archive(report.repeat(20).getBytes())[0]);
        }
    }
}
