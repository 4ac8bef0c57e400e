package shapetrie;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.nd4j.autodiff.samediff.SameDiff;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;

/**
 * {@code Load FOLDER [ORIGINALS]}: has ND4J load and run every case in the folder. A case or result
 * may go wrong only if it also does in ORIGINALS, the files from which the folder's were made.
 */
public final class Load {
    static final double RTOL = 1e-4;
    static final double ATOL = 1e-5;

    private final Map<String, String> failures = new TreeMap<>();
    private int agreed;

    private Load(Path root) throws IOException {
        try (Stream<Path> cases = Files.list(root)) {
            for (Path folder : cases.filter(Files::isDirectory).sorted().toList()) {
                check(folder);
            }
        }
    }

    public static void main(String[] args) throws IOException {
        Path root = Path.of(args[0]);
        Load load = new Load(root);
        Set<String> excused = args.length > 1 ? new Load(Path.of(args[1])).failures.keySet() : Set.of();
        load.failures.forEach((name, why) -> System.out.printf("%s %s: %s%n",
                excused.contains(name) ? "as with the original," : "FAILED", name, why));
        System.out.printf("%s: %d results agree%n", root.getFileName(), load.agreed);
        System.exit(load.agreed > 0 && excused.containsAll(load.failures.keySet()) ? 0 : 1);
    }

    private void check(Path folder) throws IOException {
        String name = folder.getFileName().toString();
        Path inputsFile = folder.resolve("inputs.npz");
        Map<String, INDArray> inputs = Files.exists(inputsFile) ? Npz.read(inputsFile) : Map.of();
        SameDiff sd;
        try {
            sd = SameDiff.fromFlatFile(folder.resolve("graph.fb").toFile());
        } catch (RuntimeException error) {
            failures.put(name, cause(error));
            return;
        }
        Npz.read(folder.resolve("expected.npz")).forEach((output, expected) -> {
            try {
                compare(run(sd, inputs, output), expected);
                agreed++;
            } catch (RuntimeException error) {
                failures.put(name + "/" + output, cause(error));
            }
        });
    }

    /** One result, from copies of the inputs: some of ND4J's ops write to theirs. */
    static INDArray run(SameDiff sd, Map<String, INDArray> inputs, String output) {
        Map<String, INDArray> copies = new HashMap<>();
        inputs.forEach((name, array) -> copies.put(name, array.dup()));
        copies.keySet().removeIf(name -> !sd.hasVariable(name));
        sd.getSessions().clear();
        return sd.output(copies, output).get(output).dup();
    }

    static void compare(INDArray found, INDArray expected) {
        if (found.dataType() != expected.dataType() || !Arrays.equals(Npz.dims(found), Npz.dims(expected))) {
            throw new IllegalStateException("is %s %s, not %s %s".formatted(found.dataType(),
                    Arrays.toString(found.shape()), expected.dataType(), Arrays.toString(expected.shape())));
        }
        if (expected.isEmpty()) {
            return;
        }
        double[] values = found.castTo(DataType.DOUBLE).dup('c').data().asDouble();
        double[] wanted = expected.castTo(DataType.DOUBLE).data().asDouble();
        for (int index = 0; index < wanted.length; index++) {
            double slack = expected.dataType().isFPType() ? ATOL + RTOL * Math.abs(wanted[index]) : 0;
            boolean isClose = Double.isFinite(wanted[index]) && Math.abs(values[index] - wanted[index]) <= slack;
            if (!isClose && Double.compare(values[index], wanted[index]) != 0) {
                throw new IllegalStateException("[%d] is %s, not %s".formatted(index, values[index], wanted[index]));
            }
        }
    }

    /** The first line of the innermost cause, and where it was thrown. */
    static String cause(Throwable error) {
        while (error.getCause() != null) {
            error = error.getCause();
        }
        StackTraceElement[] trace = error.getStackTrace();
        return error.toString().lines().findFirst().orElse("") + (trace.length > 0 ? " at " + trace[0] : "");
    }
}
