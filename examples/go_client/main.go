// Submits a delayed run and then cancels it, through stubs generated from proto/.
//
//	go generate && go run . APP JOB
package main

//go:generate buf generate

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"log"
	"os"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
	"google.golang.org/protobuf/proto"

	pb "example.com/tickwell-client/gen/tickwell/v1"
)

// Sending a call again is safe, because each one carries a request id.
const resendWhenUnavailable = `{"methodConfig": [{
	"name": [{"service": "tickwell.v1.SchedulerService"}],
	"waitForReady": true,
	"retryPolicy": {"maxAttempts": 5, "initialBackoff": "0.1s", "maxBackoff": "1s",
		"backoffMultiplier": 2, "retryableStatusCodes": ["UNAVAILABLE"]}
}]}`

func main() {
	log.SetFlags(0)
	if len(os.Args) != 3 {
		log.Fatal("Usage: go run . APP JOB")
	}
	if err := submitAndCancel(os.Args[1], os.Args[2]); err != nil {
		log.Fatal(err)
	}
}

func submitAndCancel(app, job string) error {
	connection, err := grpc.NewClient(
		cmp.Or(os.Getenv("TICKWELL_URL"), "127.0.0.1:7470"),
		// For a node beyond loopback, use credentials.NewTLS.
		grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithDefaultServiceConfig(resendWhenUnavailable),
	)
	if err != nil {
		return err
	}
	defer connection.Close()
	scheduler := pb.NewSchedulerServiceClient(connection)

	ctx, cancel := context.WithTimeout(context.Background(), 30*time.Second)
	defer cancel()
	ctx = metadata.AppendToOutgoingContext(ctx, "authorization", "Bearer "+os.Getenv("TICKWELL_TOKEN"))

	submitted, err := scheduler.Submit(ctx, &pb.SubmitRequest{
		RequestId: rand.Text(),
		App:       app,
		Submissions: []*pb.Submission{{
			Job:           job,
			ArgumentsJson: `{"order_id": 42}`,
			Key:           proto.String("order-42"),
			Due:           &pb.Submission_DelayUs{DelayUs: (30 * time.Minute).Microseconds()},
		}},
	})
	if err != nil {
		return fmt.Errorf("submitting: %w", err)
	}
	run := submitted.Runs[0]
	fmt.Printf("Submitted run %d, due at %s.\n", run.RunId, time.UnixMicro(run.DueAtUs).Format(time.RFC3339))

	cancelled, err := scheduler.CancelRun(ctx, &pb.CancelRunRequest{
		RequestId: rand.Text(),
		Run:       &pb.RunSelector{App: app, Job: job, Key: "order-42"},
	})
	if err != nil {
		return fmt.Errorf("cancelling: %w", err)
	}
	fmt.Printf("Cancelling it gave %s.\n", cancelled.Effect)
	return nil
}
