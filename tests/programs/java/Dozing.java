/** Works for a few milliseconds in every second, until it is killed. */
public class Dozing {
	public static void main(String[] arguments) throws InterruptedException {
		System.out.println("ready");
		for (;;) {
			for (long stop = System.nanoTime() + 4_000_000; System.nanoTime() < stop;) {
				String.valueOf(stop).hashCode();
			}
			Thread.sleep(1000);
		}
	}
}
