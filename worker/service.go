package worker

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"
	sdk "go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"starter/internal/detach"
	"starter/internal/outline"
	"starter/workflows"
)

// ServeVerb is the command that reads an Order from its standard input, and writes the outcome to its
// standard output. It exits at once when its input ends.
const ServeVerb = "serve-job"

// DefaultRuns is how many runs a service carries at once, unless it is told otherwise.
const DefaultRuns = 16

// Service takes jobs and schedules' firings. Each job gets a process of its own, so that it has its
// own environment and its crash harms no other. That process does not outlive the service.
type Service struct {
	Site     Site
	Temporal client.Client
	// Name is that of a cluster's worker, and "" for the daemon.
	Name string
	Runs int
	Env  []string
	Log  *slog.Logger
	// Ended, if set, is told what came of each job that ran. Its status may also be lost.
	Ended func(status outline.Status, took time.Duration)

	workers []sdk.Worker
	held    context.Context
	letGo   context.CancelFunc
	running atomic.Int64
}

// Start sets the service going.
func (s *Service) Start() error {
	s.held, s.letGo = context.WithCancel(context.Background())
	queues := []string{s.Site.queue()}
	if s.Name != "" {
		queues = append(queues, queueOf(s.Name))
	}
	sdk.SetBinaryChecksum(binaryChecksum)
	for _, queue := range queues {
		w := sdk.New(s.Temporal, queue, sdk.Options{
			Identity: s.Name, MaxConcurrentActivityExecutionSize: cmp.Or(s.Runs, DefaultRuns),
			// Drain decides how long jobs are waited for.
			WorkerStopTimeout: 365 * 24 * time.Hour,
			// A job is taken by whichever worker has room, not by the one that happened to see it first.
			DisableEagerActivities: true, DisableWorkflowWorker: queue != queues[0],
		})
		w.RegisterActivityWithOptions(s.host, activity.RegisterOptions{Name: workflows.HostActivity})
		if queue == queues[0] {
			w.RegisterWorkflowWithOptions(workflows.Host, workflow.RegisterOptions{Name: workflows.HostWorkflow})
			w.RegisterWorkflowWithOptions(workflows.Firing, workflow.RegisterOptions{Name: workflows.FiringWorkflow})
			w.RegisterActivityWithOptions(s.Site.enlist, activity.RegisterOptions{Name: workflows.EnlistActivity})
			w.RegisterActivityWithOptions(s.Site.notify, activity.RegisterOptions{Name: workflows.NotifyActivity})
		}
		if err := w.Start(); err != nil {
			return err
		}
		s.workers = append(s.workers, w)
	}
	go s.sweepNowAndThen()
	return nil
}

// Running returns the number of jobs that are being served.
func (s *Service) Running() int { return int(s.running.Load()) }

// Drain takes no more jobs, and waits for those that it has until ctx ends. Then it lets go of
// them: their commands go on, and the next worker reattaches.
func (s *Service) Drain(ctx context.Context) {
	var stopping sync.WaitGroup
	for _, w := range s.workers {
		stopping.Go(w.Stop)
	}
	stopped := make(chan struct{})
	go func() {
		stopping.Wait()
		close(stopped)
	}()
	select {
	case <-stopped:
	case <-ctx.Done():
	}
	busy := s.Running() > 0
	if s.letGo(); busy {
		// Telling Temporal spares the next worker the wait for a heartbeat to lapse.
		select {
		case <-stopped:
		case <-time.After(time.Second):
		}
	}
}

const (
	heartbeatInterval = workflows.HostTimeout / 6
	// lost is the status of a job that has been left to the next worker.
	lost outline.Status = "lost"
)

// host is the activity that lasts as long as a worker carries a run.
func (s *Service) host(ctx context.Context, hosting workflows.Hosting) (outcome workflows.Outcome, err error) {
	s.running.Add(1)
	defer s.running.Add(-1)
	// The activity's own context would not do: it also ends when a drain begins, and when one heartbeat is slow.
	token := activity.GetInfo(ctx).TaskToken
	ctx, letGo := context.WithCancel(s.held)
	defer letGo()
	go func() {
		defer letGo()
		s.beat(ctx, token)
	}()
	began := time.Now()
	s.Log.Info("took a job", "run", hosting.Run)
	outcome, err = s.spawn(ctx, Order{hosting, s.Name})
	status := outcome.Status
	switch {
	case err != nil:
		status = lost
		s.Log.Warn("left the run to the next worker", "run", hosting.Run, "cause", err)
	case outcome.Pinned != "":
		s.Log.Info("passed the run to the worker that has its files", "run", hosting.Run, "queue", outcome.Pinned)
		return outcome, nil
	default:
		s.Log.Info("the job has ended", "run", hosting.Run, "status", status, "reason", outcome.Reason)
	}
	if s.Ended != nil {
		s.Ended(status, time.Since(began))
	}
	return outcome, err
}

// beat sends heartbeats until ctx ends, or Temporal says that the job is no longer this worker's.
func (s *Service) beat(ctx context.Context, token []byte) {
	for tick := time.Tick(heartbeatInterval); ctx.Err() == nil; <-tick {
		brief, cancel := context.WithTimeout(ctx, 2*heartbeatInterval)
		err := s.Temporal.RecordActivityHeartbeat(brief, token)
		if cancel(); notFound(err) || temporal.IsCanceledError(err) {
			return
		}
	}
}

func (s *Service) spawn(ctx context.Context, order Order) (outcome workflows.Outcome, err error) {
	child, err := detach.Command(ServeVerb)
	if err != nil {
		return outcome, err
	}
	var answer, said bytes.Buffer
	child.Env, child.Stdout, child.Stderr, child.WaitDelay = s.Env, &answer, &said, time.Second
	tether, err := child.StdinPipe()
	if err == nil {
		err = child.Start()
	}
	if err != nil {
		return outcome, err
	}
	defer context.AfterFunc(ctx, func() { _ = tether.Close() })()
	err = errors.Join(json.NewEncoder(tether).Encode(order), child.Wait())
	switch {
	case json.Unmarshal(answer.Bytes(), &outcome) == nil:
		return outcome, nil
	case ctx.Err() != nil:
		return outcome, errors.New("its worker let go of it")
	}
	return outcome, errors.New(abridged(cmp.Or(strings.TrimSpace(said.String()), fmt.Sprint(err))))
}
