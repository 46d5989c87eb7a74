import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import org.apache.kafka.connect.errors.DataException;
import org.apache.kafka.connect.json.JsonConverter;

/** Reads each line as a sink connector would, and prints what it got as plain JSON. */
public class Convert {
    public static void main(String[] arguments) throws Exception {
        JsonConverter reader = new JsonConverter(), writer = new JsonConverter();
        reader.configure(Map.of("schemas.enable", true), false);
        writer.configure(Map.of("schemas.enable", false), false);
        var lines = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        for (String line; (line = lines.readLine()) != null; System.out.println()) {
            try {
                var read = reader.toConnectData("posts", line.getBytes(StandardCharsets.UTF_8));
                byte[] written = writer.fromConnectData("posts", read.schema(), read.value());
                System.out.writeBytes(written == null ? "null".getBytes() : written);
            } catch (DataException refusal) {
                System.out.print("\"refused\"");
            }
        }
    }
}
