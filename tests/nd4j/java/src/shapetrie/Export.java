package shapetrie;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.nd4j.linalg.api.ndarray.INDArray;
import shapetrie.fixtures.Faults;
import shapetrie.fixtures.Fixture;
import shapetrie.fixtures.Sketch;

/**
 * {@code Export FOLDER [FIXTURE...]}: saves each fixture with the results that ND4J gives for it
 * without loading it again. Naming fixtures saves only those, with a graph for each probe, to isolate
 * a failure.
 */
public final class Export {
    private Export() {}

    public static void main(String[] args) throws IOException {
        Path root = Path.of(args[0]);
        List<String> named = List.of(args).subList(1, args.length);
        boolean failed = false;
        for (Fixture whole : Fixture.all()) {
            if (!named.isEmpty() && !named.contains(whole.name())) {
                continue;
            }
            for (Fixture fixture : named.isEmpty() ? List.of(whole) : whole.split()) {
                try {
                    save(fixture.build(), root.resolve("graphs").resolve(fixture.name()));
                } catch (RuntimeException error) {
                    System.err.println(fixture.name() + ": " + Load.cause(error));
                    failed = true;
                }
            }
        }
        save(Faults.fixture().build(), root.resolve("faults"));
        Draws.save(root.resolve("draws.npz"));
        System.exit(failed ? 1 : 0);
    }

    private static void save(Sketch sketch, Path folder) throws IOException {
        // Saving comes first, because running changes some of the fields that are saved.
        Files.createDirectories(folder);
        sketch.graph().save(folder.resolve("graph.fb").toFile(), true);
        Map<String, INDArray> expected = new LinkedHashMap<>();
        for (String name : sketch.outputs()) {
            expected.put(name, Load.run(sketch.graph(), sketch.inputs(), name));
        }
        if (!sketch.inputs().isEmpty()) {
            Npz.write(folder.resolve("inputs.npz"), sketch.inputs());
        }
        Npz.write(folder.resolve("expected.npz"), expected);
        Files.writeString(folder.resolve("case.json"), "{\"rtol\": %s, \"atol\": %s}\n".formatted(Load.RTOL, Load.ATOL));
    }
}
