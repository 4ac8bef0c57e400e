package shapetrie;

import java.io.IOException;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.ops.random.impl.BernoulliDistribution;
import org.nd4j.linalg.api.ops.random.impl.DropOutInverted;
import org.nd4j.linalg.api.ops.random.impl.GaussianDistribution;
import org.nd4j.linalg.api.ops.random.impl.UniformDistribution;
import org.nd4j.linalg.api.rng.Random;
import org.nd4j.linalg.factory.Nd4j;

/** One sequence of draws from ND4J's generator, in which each depends on those before it. */
final class Draws {
    private static final int LENGTH = 9;

    private Draws() {}

    static void save(Path path) throws IOException {
        Random random = Nd4j.getRandom();
        random.setSeed(119);
        Map<String, INDArray> draws = new LinkedHashMap<>();
        draws.put("first_state", state(random));
        draws.put("uniform_f32", Nd4j.exec(new UniformDistribution(ones(DataType.FLOAT), 0, 1)));
        draws.put("uniform_f64", Nd4j.exec(new UniformDistribution(ones(DataType.DOUBLE), -2, 3)));
        draws.put("bernoulli", Nd4j.exec(new BernoulliDistribution(ones(DataType.FLOAT), 0.5)));
        draws.put("gaussian", Nd4j.exec(new GaussianDistribution(ones(DataType.FLOAT), 1, 2)));
        draws.put("inverted_dropout", Nd4j.exec(new DropOutInverted(ones(DataType.FLOAT), 0.5)));
        draws.put("middle_state", state(random));
        draws.put("next_int", Nd4j.createFromArray(random.nextInt(), random.nextInt()));
        draws.put("next_long", Nd4j.createFromArray(random.nextLong(), random.nextLong()));
        draws.put("next_float", Nd4j.createFromArray(random.nextFloat(), random.nextFloat()));
        draws.put("next_double", Nd4j.createFromArray(random.nextDouble(), random.nextDouble()));
        draws.put("last_state", state(random));
        Npz.write(path, draws);
    }

    private static INDArray ones(DataType dtype) {
        return Nd4j.ones(dtype, LENGTH);
    }

    private static INDArray state(Random random) {
        return Nd4j.createFromArray(random.rootState(), random.nodeState());
    }
}
