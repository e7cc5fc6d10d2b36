// A River client that works jobs, and inserts those that the benchmark sends to its socket.
// See ../fed_system.py for what is said there, and ../../stamps.py for the stamps.
package main

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"net"
	"os"
	"runtime/debug"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivermigrate"
	"github.com/riverqueue/river/rivertype"
)

const (
	stampSize = 16
	// River has no default. This is the number in its getting-started guide.
	usualWorkers = 100
	tunedWorkers = 2000
)

type stampArgs struct {
	Number  int64  `json:"number"`
	Padding string `json:"padding"`
}

func (stampArgs) Kind() string { return "stamp" }

type stampWorker struct {
	river.WorkerDefaults[stampArgs]
	memory []byte
	count  atomic.Int64
}

func (w *stampWorker) Work(_ context.Context, job *river.Job[stampArgs]) error {
	started := time.Now().UnixMicro()
	record := w.memory[(w.count.Add(1)-1)*stampSize:]
	binary.NativeEndian.PutUint64(record, uint64(job.Args.Number))
	binary.NativeEndian.PutUint64(record[8:], uint64(started))
	return nil
}

// A job with a due time waits for River's scheduler, which looks only every 5 s. One that is
// stored as available is fetched as soon as it is due.
func skipScheduler(
	ctx context.Context,
	jobs []*rivertype.JobInsertParams,
	insert func(context.Context) ([]*rivertype.JobInsertResult, error),
) ([]*rivertype.JobInsertResult, error) {
	for _, job := range jobs {
		job.State = rivertype.JobStateAvailable
	}
	return insert(ctx)
}

func main() {
	tuned := flag.Bool("tuned", false, "Leave the defaults.")
	flag.Parse()
	ctx := context.Background()

	stamps := must(os.OpenFile(os.Getenv("BENCH_STAMPS"), os.O_RDWR, 0))
	size, access := int(must(stamps.Stat()).Size()), syscall.PROT_READ|syscall.PROT_WRITE
	memory := must(syscall.Mmap(int(stamps.Fd()), 0, size, access, syscall.MAP_SHARED))
	workers := river.NewWorkers()
	river.AddWorker(workers, &stampWorker{memory: memory})

	pool := must(pgxpool.ParseConfig(os.Getenv("DATABASE_URL")))
	config := &river.Config{Workers: workers}
	queue := river.QueueConfig{MaxWorkers: usualWorkers}
	if *tuned {
		debug.SetGCPercent(400)
		pool.MaxConns = 20
		pool.ConnConfig.RuntimeParams["plan_cache_mode"] = "force_custom_plan"
		pool.ConnConfig.RuntimeParams["jit"] = "off"
		queue.MaxWorkers = tunedWorkers
		config.FetchCooldown = river.FetchCooldownMin
		config.FetchPollInterval = river.FetchPollIntervalMin
		config.Middleware = []rivertype.Middleware{river.JobInsertMiddlewareFunc(skipScheduler)}
	}
	config.Queues = map[string]river.QueueConfig{river.QueueDefault: queue}

	driver := riverpgxv5.New(must(pgxpool.NewWithConfig(ctx, pool)))
	must(must(rivermigrate.New(driver, nil)).Migrate(ctx, rivermigrate.DirectionUp, nil))
	client := must(river.NewClient(driver, config))
	if err := client.Start(ctx); err != nil {
		log.Fatal(err)
	}
	listener := must(net.Listen("unix", os.Getenv("BENCH_SOCKET")))
	insertAll(ctx, client, must(listener.Accept()))
}

func insertAll(ctx context.Context, client *river.Client[pgx.Tx], feed net.Conn) {
	decoder := json.NewDecoder(feed)
	for {
		var runs []struct {
			Arguments stampArgs
			Due       int64
		}
		if decoder.Decode(&runs) != nil {
			return
		}
		jobs := make([]river.InsertManyParams, len(runs))
		for index, run := range runs {
			options := &river.InsertOpts{ScheduledAt: time.UnixMicro(run.Due)}
			jobs[index] = river.InsertManyParams{Args: run.Arguments, InsertOpts: options}
		}
		must(client.InsertManyFast(ctx, jobs))
		must(fmt.Fprintln(feed))
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
