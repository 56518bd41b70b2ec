import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.concurrent.Executors;
import java.util.concurrent.locks.LockSupport;

/** The JDK's HTTP server, on the port in its argument, with an endpoint for each way to be slow. */
public class WebShop {
    static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();
    static volatile double sum;

    static void compute() {
        long finish = THREADS.getCurrentThreadCpuTime() + 15_000_000;
        while (THREADS.getCurrentThreadCpuTime() < finish) {
            for (int i = 0; i < 2000; i++) {
                sum += Math.sqrt(i);
            }
        }
    }

    static void doze() {
        LockSupport.parkNanos(20_000_000);
    }

    static synchronized void queue_up() {
        LockSupport.parkNanos(10_000_000);
    }

    static void serve(HttpExchange exchange) throws IOException {
        String path = exchange.getRequestURI().getPath();
        byte[] body = new byte[8192];

        // Its skip would read past the end of the request.
        while (exchange.getRequestBody().read(body) >= 0) {
            continue;
        }
        if (path.equals("/cpu")) {
            compute();
        } else if (path.equals("/sleep")) {
            doze();
        } else if (path.equals("/lock")) {
            queue_up();
        }
        exchange.sendResponseHeaders(path.equals("/fail") ? 500 : 200, path.equals("/big") ? 0 : 3);
        exchange.getResponseBody().write(new byte[path.equals("/big") ? 32_000 : 3]);
        exchange.close();
    }

    public static void main(String[] arguments) throws IOException {
        System.setProperty("sun.net.httpserver.nodelay", "true");
        HttpServer server = HttpServer.create(
                new InetSocketAddress(InetAddress.getLoopbackAddress(), Integer.parseInt(arguments[0])), 0);
        server.createContext("/", WebShop::serve);
        server.setExecutor(Executors.newFixedThreadPool(6));
        server.start();
    }
}
