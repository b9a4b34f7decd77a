// Prints the nanoseconds per call of an exported model, once the JIT has compiled it.
public final class Time {
    static double sink;

    public static void main(String[] arguments) {
        double[][] rows = new double[64][Integer.parseInt(arguments[0])];
        java.util.Random random = new java.util.Random(1);
        for (double[] row : rows) {
            java.util.Arrays.setAll(row, j -> random.nextGaussian());
        }
        double best = Double.MAX_VALUE;
        long end = System.nanoTime() + 1_000_000_000L * Long.parseLong(arguments[1]);
        while (System.nanoTime() < end) {
            long start = System.nanoTime();
            for (double[] row : rows) {
                sink += model.predict(row)[0];
            }
            best = Math.min(best, System.nanoTime() - start);
        }
        System.out.println(best / rows.length);
    }
}
