import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.IntStream;

class Main {
    public static void main(String[] arguments) throws Exception {
        Path folder = Files.createTempDirectory("main"), file = folder.resolve("sum");
        Files.writeString(file, IntStream.of(3, 4).parallel().sum() + "\n");
        new ProcessBuilder("cat", file.toRealPath().toString()).inheritIO().start().waitFor();
        Files.delete(file);
        Files.delete(folder);
    }
}
