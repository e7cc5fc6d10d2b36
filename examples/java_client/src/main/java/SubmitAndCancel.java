import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.StatusRuntimeException;
import io.grpc.stub.MetadataUtils;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import tickwell.v1.CancelRunRequest;
import tickwell.v1.RunSelector;
import tickwell.v1.SchedulerServiceGrpc;
import tickwell.v1.Submission;
import tickwell.v1.SubmitRequest;

/** Submits a delayed run and then cancels it, through stubs generated from proto/. */
public final class SubmitAndCancel {
  // Sending a call again is safe, because each one carries a request id.
  private static final Map<String, ?> RESEND_WHEN_UNAVAILABLE =
      Map.of("methodConfig", List.of(Map.of(
          "name", List.of(Map.of("service", SchedulerServiceGrpc.SERVICE_NAME)),
          "waitForReady", true,
          "retryPolicy", Map.of(
              "maxAttempts", 5.0,
              "initialBackoff", "0.1s",
              "maxBackoff", "1s",
              "backoffMultiplier", 2.0,
              "retryableStatusCodes", List.of("UNAVAILABLE")))));

  public static void main(String[] args) {
    if (args.length != 2) {
      System.err.println("Usage: SubmitAndCancel APP JOB");
      System.exit(2);
    }
    String address = System.getenv().getOrDefault("TICKWELL_URL", "127.0.0.1:7470");
    // For a node beyond loopback, use TlsChannelCredentials.
    ManagedChannel channel =
        Grpc.newChannelBuilder(address, InsecureChannelCredentials.create())
            .defaultServiceConfig(RESEND_WHEN_UNAVAILABLE)
            .build();
    try {
      submitAndCancel(channel, args[0], args[1]);
    } catch (StatusRuntimeException refusal) {
      System.err.println(refusal.getMessage());
      System.exit(1);
    } finally {
      channel.shutdownNow();
    }
  }

  private static void submitAndCancel(ManagedChannel channel, String app, String job) {
    var headers = new Metadata();
    headers.put(
        Metadata.Key.of("authorization", Metadata.ASCII_STRING_MARSHALLER),
        "Bearer " + System.getenv().getOrDefault("TICKWELL_TOKEN", ""));
    var scheduler =
        SchedulerServiceGrpc.newBlockingStub(channel)
            .withInterceptors(MetadataUtils.newAttachHeadersInterceptor(headers))
            .withDeadlineAfter(30, TimeUnit.SECONDS);

    var submission =
        Submission.newBuilder()
            .setJob(job)
            .setArgumentsJson("{\"order_id\": 42}")
            .setKey("order-42")
            .setDelayUs(TimeUnit.MINUTES.toMicros(30));
    var submit =
        SubmitRequest.newBuilder()
            .setRequestId(UUID.randomUUID().toString())
            .setApp(app)
            .addSubmissions(submission);
    var run = scheduler.submit(submit.build()).getRuns(0);
    var due = Instant.EPOCH.plus(run.getDueAtUs(), ChronoUnit.MICROS);
    System.out.printf("Submitted run %d, due at %s.%n", run.getRunId(), due);

    var cancel =
        CancelRunRequest.newBuilder()
            .setRequestId(UUID.randomUUID().toString())
            .setRun(RunSelector.newBuilder().setApp(app).setJob(job).setKey("order-42"));
    System.out.printf("Cancelling it gave %s.%n", scheduler.cancelRun(cancel.build()).getEffect());
  }
}
