package shapetrie;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.nd4j.autodiff.samediff.SameDiff;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;

/**
 * {@code Time OUTPUT FOLDER...}: prints the median time of {@code SameDiff.output} for each folder's
 * graph and each batch size, as a line of JSON. A batch repeats the rows of the folder's inputs.
 */
public final class Time {
    private static final int[] BATCHES = {1, 64};
    private static final long WARM_UP_NANOS = 4_000_000_000L;
    private static final long MEASURED_NANOS = 2_000_000_000L;

    private Time() {}

    public static void main(String[] args) throws IOException {
        Nd4j.getEnvironment().setMaxThreads(1);
        Nd4j.getEnvironment().setMaxMasterThreads(1);
        String output = args[0];
        for (Path folder : Arrays.stream(args).skip(1).map(Path::of).toList()) {
            SameDiff sd = SameDiff.fromFlatFile(folder.resolve("graph.fb").toFile());
            Map<String, INDArray> inputs = Npz.read(folder.resolve("inputs.npz"));
            INDArray expected = Npz.read(folder.resolve("expected.npz")).get(output);
            for (int batch : BATCHES) {
                Map<String, INDArray> feed = new HashMap<>();
                inputs.forEach((name, rows) -> feed.put(name, repeated(rows, batch)));
                Runnable run = () -> sd.output(feed, output);
                samples(run, WARM_UP_NANOS);
                long[] nanos = samples(run, MEASURED_NANOS);
                Load.compare(sd.output(feed, output).get(output), repeated(expected, batch));
                System.out.printf(Locale.ROOT, "{\"model\":\"%s\",\"batch\":%d,\"subject\":\"nd4j\",\"us\":%.1f}%n",
                        folder.getFileName(), batch, nanos[nanos.length / 2] / 1e3);
            }
        }
    }

    private static INDArray repeated(INDArray rows, int batch) {
        return Nd4j.concat(0, IntStream.range(0, batch)
                .mapToObj(index -> Nd4j.expandDims(rows.slice(index % rows.size(0)).dup(), 0)).toArray(INDArray[]::new));
    }

    /** The times of as many runs as fit the duration, sorted. */
    private static long[] samples(Runnable run, long duration) {
        LongStream.Builder samples = LongStream.builder();
        for (long now = System.nanoTime(), end = now + duration; now < end;) {
            long start = now;
            run.run();
            now = System.nanoTime();
            samples.add(now - start);
        }
        return samples.build().sorted().toArray();
    }
}
