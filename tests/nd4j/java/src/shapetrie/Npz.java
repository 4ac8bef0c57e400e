package shapetrie;

import static java.util.Map.entry;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalDateTime;
import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import java.util.zip.ZipOutputStream;
import org.bytedeco.javacpp.BytePointer;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;

/** Row-major, little-endian npz files. ND4J's own NumPy code is no part of what is checked. */
final class Npz {
    private static final Map<DataType, String> DESCRS = Map.ofEntries(
            entry(DataType.BOOL, "|b1"), entry(DataType.INT8, "|i1"), entry(DataType.UINT8, "|u1"),
            entry(DataType.INT16, "<i2"), entry(DataType.INT32, "<i4"), entry(DataType.INT64, "<i8"),
            entry(DataType.UINT16, "<u2"), entry(DataType.UINT32, "<u4"), entry(DataType.UINT64, "<u8"),
            entry(DataType.FLOAT16, "<f2"), entry(DataType.FLOAT, "<f4"), entry(DataType.DOUBLE, "<f8"));
    private static final Pattern HEADER =
            Pattern.compile("'descr': '(.*?)', 'fortran_order': False, 'shape': \\((.*?)\\)");
    private static final byte[] MAGIC = {(byte) 0x93, 'N', 'U', 'M', 'P', 'Y', 1, 0};

    private Npz() {}

    static void write(Path path, Map<String, INDArray> arrays) throws IOException {
        try (ZipOutputStream zip = new ZipOutputStream(Files.newOutputStream(path))) {
            for (Map.Entry<String, INDArray> named : arrays.entrySet()) {
                ZipEntry entry = new ZipEntry(named.getKey() + ".npy");
                // A fixed time keeps the file the same from run to run.
                entry.setTimeLocal(LocalDateTime.of(2000, 1, 1, 0, 0));
                zip.putNextEntry(entry);
                zip.write(encode(named.getValue()));
            }
        }
    }

    static Map<String, INDArray> read(Path path) throws IOException {
        Map<String, INDArray> arrays = new LinkedHashMap<>();
        try (ZipFile zip = new ZipFile(path.toFile())) {
            for (ZipEntry entry : Collections.list(zip.entries())) {
                String name = entry.getName().replaceFirst("\\.npy$", "");
                arrays.put(name, decode(zip.getInputStream(entry).readAllBytes()));
            }
        }
        return arrays;
    }

    /** The dims, where ND4J's empty array of rank 0 counts as a vector. */
    static long[] dims(INDArray array) {
        return array.isEmpty() && array.rank() == 0 ? new long[] {0} : array.shape();
    }

    private static byte[] encode(INDArray array) {
        String dims = Arrays.stream(dims(array)).mapToObj(dim -> dim + ",").collect(Collectors.joining());
        String header = "{'descr': '%s', 'fortran_order': False, 'shape': (%s), }\n"
                .formatted(DESCRS.get(array.dataType()), dims);
        int bytes = (int) array.length() * array.dataType().width();
        ByteBuffer file = ByteBuffer.allocate(10 + header.length() + bytes).order(ByteOrder.LITTLE_ENDIAN);
        file.put(MAGIC).putShort((short) header.length()).put(header.getBytes(StandardCharsets.US_ASCII));
        if (bytes > 0) {
            elements(array.dup('c'), bytes).get(file.array(), file.position(), bytes);
        }
        return file.array();
    }

    private static INDArray decode(byte[] file) throws IOException {
        int start = 10 + ByteBuffer.wrap(file).order(ByteOrder.LITTLE_ENDIAN).getShort(8);
        Matcher header = HEADER.matcher(new String(file, 0, start, StandardCharsets.ISO_8859_1));
        if (!header.find()) {
            throw new IOException("not a row-major npy file");
        }
        DataType dtype = DESCRS.keySet().stream()
                .filter(it -> DESCRS.get(it).equals(header.group(1))).findAny().orElseThrow();
        long[] dims = Arrays.stream(header.group(2).split(","))
                .map(String::strip).filter(it -> !it.isEmpty()).mapToLong(Long::parseLong).toArray();
        INDArray array = Nd4j.create(dtype, dims);
        if (file.length > start) {
            elements(array, file.length - start).put(file, start, file.length - start);
        }
        return array;
    }

    private static ByteBuffer elements(INDArray dense, int bytes) {
        return new BytePointer(dense.data().addressPointer()).capacity(bytes).asByteBuffer();
    }
}
