import java.io.File;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;

/**
 * Keeps random graphs that share some of their nodes. Given a dump of that, it prints instead what
 * NetBeans' library, which must be on the class path, says that each static field retains.
 */
final class Tangle {
    static Node a, b, c, d, e, f, g, h;

    /** Neither it nor its array has padding, which that library does not count. */
    static final class Node {
        Node left, right, other;
        long[] load;
    }

    private Tangle() {}

    static Node grow(Random random, List<Node> all) {
        int first = all.size();

        all.add(new Node());
        for (int i = 0; i < 20_000; i++) {
            Node node = new Node();
            Node parent = all.get(first + random.nextInt(all.size() - first));

            node.load = new long[random.nextInt(20)];
            if (random.nextBoolean()) {
                node.left = parent.left;
                parent.left = node;
            } else {
                node.right = parent.right;
                parent.right = node;
            }
            if (random.nextInt(300) == 0) {
                node.other = all.get(random.nextInt(all.size()));
            }
            all.add(node);
        }
        return all.get(first);
    }

    static void plant() throws ReflectiveOperationException {
        Random random = new Random(1);
        List<Node> all = new ArrayList<>();

        for (String name : "abcdefgh".split("")) {
            Tangle.class.getDeclaredField(name).set(null, grow(random, all));
        }
    }

    static Method method(String owner, String name, Class<?>... types)
            throws ReflectiveOperationException {
        return Class.forName("org.netbeans.lib.profiler.heap." + owner).getMethod(name, types);
    }

    static void printRetained(File dump) throws ReflectiveOperationException {
        Object heap = method("HeapFactory", "createHeap", File.class).invoke(null, dump);
        Object owner = method("Heap", "getJavaClassByName", String.class).invoke(heap, "Tangle");

        for (String name : "abcdefgh".split("")) {
            Object node =
                    method("JavaClass", "getValueOfStaticField", String.class).invoke(owner, name);

            System.out.println(name + " " + method("Instance", "getRetainedSize").invoke(node));
        }
    }

    public static void main(String[] arguments) throws Exception {
        if (arguments.length > 0) {
            printRetained(new File(arguments[0]));
            return;
        }
        plant();
        System.out.println("ready");
        System.in.read();
    }
}
