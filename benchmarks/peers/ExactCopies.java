// Tags exact copies with Kafka Streams, exactly once, on its RocksDB store.
// Usage: ExactCopies BROKERS INPUT OUTPUT STATE_DIR COUNT [SETTING=VALUE]...
// It is spared a repartition, so a copy counts only within its partition, and nothing expires.

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.ObjectReader;
import java.io.IOException;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Properties;
import java.util.concurrent.CountDownLatch;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.kstream.Consumed;
import org.apache.kafka.streams.kstream.Produced;
import org.apache.kafka.streams.processor.api.FixedKeyProcessor;
import org.apache.kafka.streams.processor.api.FixedKeyProcessorContext;
import org.apache.kafka.streams.processor.api.FixedKeyRecord;
import org.apache.kafka.streams.state.KeyValueStore;
import org.apache.kafka.streams.state.Stores;

public class ExactCopies implements FixedKeyProcessor<byte[], byte[], byte[]> {
    @JsonIgnoreProperties(ignoreUnknown = true)
    public static class Post {
        public String id, text;
    }

    private static final String STORE = "originals";
    private static final ObjectReader POSTS = new ObjectMapper().readerFor(Post.class);
    private static final byte[] UNIQUE = "unique".getBytes(UTF_8), DUPLICATE = "duplicate".getBytes(UTF_8);

    private final CountDownLatch remaining;
    private final MessageDigest md5;
    private FixedKeyProcessorContext<byte[], byte[]> context;
    private KeyValueStore<Bytes, byte[]> originals;

    ExactCopies(CountDownLatch remaining) {
        this.remaining = remaining;
        try {
            md5 = MessageDigest.getInstance("MD5");
        } catch (NoSuchAlgorithmException error) {
            throw new IllegalStateException(error);
        }
    }

    @Override
    public void init(FixedKeyProcessorContext<byte[], byte[]> context) {
        this.context = context;
        originals = context.getStateStore(STORE);
    }

    @Override
    public void process(FixedKeyRecord<byte[], byte[]> record) {
        Post post;
        try {
            post = POSTS.readValue(record.value());
        } catch (IOException error) {
            throw new IllegalArgumentException(error);
        }
        Bytes digest = Bytes.wrap(md5.digest(post.text.getBytes(UTF_8)));
        byte[] original = originals.get(digest);
        if (original == null) originals.put(digest, post.id.getBytes(UTF_8));
        else record.headers().add("dedup.duplicate_of", original);
        record.headers().add("dedup.status", original == null ? UNIQUE : DUPLICATE);
        context.forward(record);
        remaining.countDown();
    }

    public static void main(String[] arguments) throws InterruptedException {
        var remaining = new CountDownLatch(Integer.parseInt(arguments[4]));
        var bytes = Serdes.ByteArray();
        var builder = new StreamsBuilder();
        builder.addStateStore(
            Stores.keyValueStoreBuilder(Stores.persistentKeyValueStore(STORE), Serdes.Bytes(), bytes));
        builder.stream(arguments[1], Consumed.with(bytes, bytes))
            .processValues(() -> new ExactCopies(remaining), STORE)
            .to(arguments[2], Produced.with(bytes, bytes));

        var settings = new Properties();
        settings.put("bootstrap.servers", arguments[0]);
        settings.put("application.id", arguments[2] + "-streams");
        settings.put("state.dir", arguments[3]);
        settings.put("processing.guarantee", "exactly_once_v2");
        settings.put("replication.factor", 1);
        settings.put("producer.batch.size", 500_000);
        for (int i = 5; i < arguments.length; i++) {
            String[] setting = arguments[i].split("=");
            settings.put(setting[0], setting[1]);
        }
        try (var streams = new KafkaStreams(builder.build(), settings)) {
            streams.start();
            remaining.await();
        }
    }
}
