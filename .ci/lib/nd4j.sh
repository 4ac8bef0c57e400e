# Builds the Java program in tests/nd4j/java, and defines `nd4j CLASS ARGUMENT...` to run it on one
# thread. Maven fetches ND4J on first use.
if ! command -v mvn >/dev/null || ! command -v javac >/dev/null; then
  echo "Maven and a JDK of version 17 or later are needed: put mvn and javac on PATH." >&2
  exit 1
fi
nd4j_target=$PWD/tests/nd4j/java/target
mvn --quiet --batch-mode --file tests/nd4j/java "-Dplatform=linux-$(uname -m | sed s/aarch64/arm64/)" \
  compile dependency:build-classpath >&2

nd4j() {
  OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 \
    java -cp "$nd4j_target/classes:$(cat "$nd4j_target/classpath")" "shapetrie.$1" "${@:2}"
}
