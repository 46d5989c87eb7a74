import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.URI;
import java.net.URLDecoder;
import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.time.Instant;
import java.time.format.DateTimeFormatter;
import java.util.*;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;
import javax.security.auth.callback.Callback;
import javax.security.auth.callback.UnsupportedCallbackException;
import javax.security.auth.login.AppConfigurationEntry;
import org.apache.kafka.common.security.auth.AuthenticateCallbackHandler;
import org.apache.kafka.common.security.oauthbearer.OAuthBearerToken;
import org.apache.kafka.common.security.oauthbearer.OAuthBearerValidatorCallback;

/** Checks an MSK token, a URL under AWS's Signature Version 4. The key's id is the user. */
public class IamValidator implements AuthenticateCallbackHandler {
    private record Token(
        String value, Set<String> scope, long lifetimeMs, String principalName, Long startTimeMs
    ) implements OAuthBearerToken {}

    private String secret, region;

    public void configure(Map<String, ?> all, String mechanism, List<AppConfigurationEntry> jaas) {
        secret = (String) jaas.get(0).getOptions().get("secret");
        region = (String) jaas.get(0).getOptions().get("region");
    }

    public void handle(Callback[] callbacks) throws UnsupportedCallbackException {
        for (Callback each : callbacks) {
            if (!(each instanceof OAuthBearerValidatorCallback asked))
                throw new UnsupportedCallbackException(each);
            try {
                asked.token(checked(asked.tokenValue()));
            } catch (GeneralSecurityException refusal) {
                asked.error(refusal.getMessage(), null, null);
            }
        }
    }

    private Token checked(String token) throws GeneralSecurityException {
        URI url = URI.create(new String(Base64.getUrlDecoder().decode(token), UTF_8));
        Map<String, String> query = new TreeMap<>();
        for (String pair : url.getRawQuery().split("&"))
            query.put(pair.split("=")[0], pair.split("=")[1]);
        query.remove("User-Agent");
        String given = query.remove("X-Amz-Signature"), date = query.get("X-Amz-Date");

        String scope = date.substring(0, 8) + "/" + region + "/kafka-cluster/aws4_request";
        String sorted = String.join("&", query.entrySet().stream().map(Object::toString).toList());
        String host = "host:kafka." + region + ".amazonaws.com\n";
        String request = String.join("\n", "GET", "/", sorted, host, "host", hash(""));
        byte[] key = ("AWS4" + secret).getBytes(UTF_8);
        for (String part : scope.split("/")) key = hmac(key, part);
        key = hmac(key, String.join("\n", "AWS4-HMAC-SHA256", date, scope, hash(request)));
        if (!HexFormat.of().formatHex(key).equals(given))
            throw new GeneralSecurityException("wrong_signature");

        var layout = DateTimeFormatter.ofPattern("yyyyMMdd'T'HHmmssX");
        long start = Instant.from(layout.parse(date)).toEpochMilli();
        long end = start + 1000 * Long.parseLong(query.get("X-Amz-Expires"));
        if (end <= System.currentTimeMillis()) throw new GeneralSecurityException("expired");
        String user = URLDecoder.decode(query.get("X-Amz-Credential"), UTF_8).split("/")[0];
        return new Token(token, Set.of(), end, user, start);
    }

    private static String hash(String text) throws GeneralSecurityException {
        byte[] digest = MessageDigest.getInstance("SHA-256").digest(text.getBytes(UTF_8));
        return HexFormat.of().formatHex(digest);
    }

    private static byte[] hmac(byte[] key, String text) throws GeneralSecurityException {
        Mac mac = Mac.getInstance("HmacSHA256");
        mac.init(new SecretKeySpec(key, "HmacSHA256"));
        return mac.doFinal(text.getBytes(UTF_8));
    }

    public void close() {}
}
