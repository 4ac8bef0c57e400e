package shapetrie;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Supplier;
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
    private static final long SECOND = 1_000_000_000L;

    private Time() {}

    private record Trial(String model, int batch, Supplier<INDArray> run, INDArray expected) {}

    public static void main(String[] args) throws IOException {
        Nd4j.getEnvironment().setMaxThreads(1);
        Nd4j.getEnvironment().setMaxMasterThreads(1);
        String output = args[0];
        List<Trial> trials = new ArrayList<>();
        for (Path folder : Arrays.stream(args).skip(1).map(Path::of).toList()) {
            SameDiff sd = SameDiff.fromFlatFile(folder.resolve("graph.fb").toFile());
            Map<String, INDArray> inputs = Npz.read(folder.resolve("inputs.npz"));
            INDArray expected = Npz.read(folder.resolve("expected.npz")).get(output);
            for (int batch : BATCHES) {
                Map<String, INDArray> feed = new HashMap<>();
                inputs.forEach((name, rows) -> feed.put(name, repeated(rows, batch)));
                trials.add(new Trial(folder.getFileName().toString(), batch,
                        () -> sd.output(feed, output).get(output), repeated(expected, batch)));
            }
        }
        // All warm up before any is measured, or the first would be timed while the JIT compiles.
        trials.forEach(trial -> samples(trial.run()::get, 5 * SECOND));
        for (Trial trial : trials) {
            long[] nanos = samples(trial.run()::get, 2 * SECOND);
            Load.compare(trial.run().get(), trial.expected());
            System.out.printf(Locale.ROOT, "{\"model\":\"%s\",\"batch\":%d,\"subject\":\"nd4j\",\"us\":%.1f}%n",
                    trial.model(), trial.batch(), nanos[nanos.length / 2] / 1e3);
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
