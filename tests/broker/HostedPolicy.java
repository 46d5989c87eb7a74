import java.util.Map;
import java.util.Set;
import org.apache.kafka.common.errors.PolicyViolationException;
import org.apache.kafka.server.policy.CreateTopicPolicy;

/** Limits the topics whose names start with "msk-" or "hubs-", roughly as those services do. */
public class HostedPolicy implements CreateTopicPolicy {
    private static final Set<String> EDITABLE =
        Set.of("cleanup.policy", "max.message.bytes", "retention.bytes", "retention.ms");
    private static final long HOUR = 3_600_000, MIB = 1 << 20;

    public void validate(RequestMetadata request) {
        boolean isMsk = request.topic().startsWith("msk-");
        boolean isHubs = request.topic().startsWith("hubs-");
        request.configs().forEach((name, value) -> {
            if (isMsk && !mskAllows(name, value) || isHubs && !hubsAllows(name, value))
                throw new PolicyViolationException(name + "=" + value + " is not allowed");
        });
    }

    private static boolean mskAllows(String name, String value) {
        if (name.equals("max.message.bytes")) return within(value, 0, 8 * MIB);
        return EDITABLE.contains(name);
    }

    private static boolean hubsAllows(String name, String value) {
        if (name.equals("retention.ms")) return within(value, HOUR, 90 * 24 * HOUR);
        return name.equals("cleanup.policy");
    }

    private static boolean within(String value, long least, long most) {
        return least <= Long.parseLong(value) && Long.parseLong(value) <= most;
    }

    public void configure(Map<String, ?> settings) {}

    public void close() {}
}
