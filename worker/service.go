package worker

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"sync"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	sdk "go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"starter/internal/base/backoff"
	"starter/internal/plan/outline"
	"starter/internal/run/installation"
	"starter/internal/run/job"
	"starter/internal/run/schedule"
	"starter/workflows"
)

// DefaultRuns is how many runs a service carries at once, unless it is told otherwise.
const DefaultRuns = 16

// Service takes jobs and schedules' firings. Each job gets a process of its own, so that it has its
// own environment and its crash harms no other. That process does not outlive the service.
type Service struct {
	Installation installation.Installation
	Temporal     client.Client
	// Name is that of a cluster's worker, and "" for the daemon.
	Name string
	Runs int
	Env  []string
	Log  *slog.Logger
	// Ended, if set, is told the outcome of each job that ran. Its status may also be lost.
	Ended func(status outline.Status, took time.Duration)

	workers []sdk.Worker
	// jobs ends when the service lets go of its jobs.
	jobs    context.Context
	release context.CancelFunc

	mu      sync.Mutex // guards running
	running []string   // the run of each job that is being served
}

// Start starts the service.
func (s *Service) Start() error {
	s.jobs, s.release = context.WithCancel(context.Background())
	queues := []string{s.Installation.Queue()}
	if s.Name != "" {
		queues = append(queues, job.QueueOf(s.Name))
	}
	sdk.SetBinaryChecksum(binaryChecksum)
	for _, queue := range queues {
		w := s.newWorker(queue, sdk.Options{
			MaxConcurrentActivityExecutionSize: cmp.Or(s.Runs, DefaultRuns),
			// Drain decides how long jobs are waited for.
			WorkerStopTimeout: 365 * 24 * time.Hour,
			// A job is taken by whichever worker has room, not by the one that happened to see it first.
			DisableEagerActivities: true, DisableWorkflowWorker: queue != queues[0],
		})
		if err := w.Start(); err != nil {
			return err
		}
		s.workers = append(s.workers, w)
	}
	go s.maintain()
	if s.Name == "" { // on a cluster, another worker takes a lost run over
		go s.closeLost()
	}
	return nil
}

func (s *Service) newWorker(queue string, options sdk.Options) sdk.Worker {
	options.Identity = s.Name
	w := sdk.New(s.Temporal, queue, options)
	w.RegisterActivityWithOptions(s.host, activity.RegisterOptions{Name: workflows.HostActivity})
	if !options.DisableWorkflowWorker {
		w.RegisterWorkflowWithOptions(workflows.Host, workflow.RegisterOptions{Name: workflows.HostWorkflow})
		w.RegisterWorkflowWithOptions(workflows.Waiting, workflow.RegisterOptions{Name: workflows.WaitingWorkflow})
		w.RegisterWorkflowWithOptions(workflows.Firing, workflow.RegisterOptions{Name: workflows.FiringWorkflow})
		w.RegisterActivityWithOptions(func(ctx context.Context, name string) (workflows.Hosting, error) {
			return schedule.Enlist(ctx, s.Installation, name)
		}, activity.RegisterOptions{Name: workflows.EnlistActivity})
		w.RegisterActivityWithOptions(func(ctx context.Context, alarm workflows.Alarm) error {
			return schedule.Notify(ctx, s.Installation, alarm)
		}, activity.RegisterOptions{Name: workflows.NotifyActivity})
	}
	return w
}

// Running returns the number of jobs that are being served.
func (s *Service) Running() int { return len(s.runs()) }

func (s *Service) runs() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.running)
}

// track counts a run's job as being served, until ended is called.
func (s *Service) track(run string) (ended func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.running = append(s.running, run)
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		i := slices.Index(s.running, run)
		s.running = slices.Delete(s.running, i, i+1)
	}
}

// Drain takes no more jobs, and waits for those that it has until ctx ends. Then it lets go of
// them: their commands go on, and the next worker reattaches.
func (s *Service) Drain(ctx context.Context) {
	runs := s.runs()
	if len(runs) > 0 && ctx.Err() == nil {
		// Only a worker can close a job's workflow, which its user waits for, and there may be no other.
		closer := s.newWorker(s.Installation.Queue(), sdk.Options{LocalActivityWorkerOnly: true})
		if err := closer.Start(); err == nil {
			defer closer.Stop()
			defer s.awaitClosed(ctx, runs)
		}
	}
	var stopping sync.WaitGroup
	for _, w := range s.workers {
		stopping.Go(w.Stop)
	}
	stopped, markStopped := context.WithCancel(context.Background())
	go func() {
		stopping.Wait()
		markStopped()
	}()
	select {
	case <-stopped.Done():
	case <-ctx.Done():
	}
	busy := s.Running() > 0
	if s.release(); busy {
		_ = backoff.Sleep(stopped, time.Second) // telling Temporal spares the next worker the wait for a heartbeat to lapse
	}
}

// awaitClosed gives the workflows of jobs that have ended a moment to close.
func (s *Service) awaitClosed(ctx context.Context, runs []string) {
	ctx, cancel := context.WithTimeout(ctx, 2*workflows.TaskTimeout)
	defer cancel()
	for _, run := range runs {
		_ = s.Temporal.GetWorkflow(ctx, workflows.HostID(run), "").Get(ctx, nil) // its outcome is for its user
	}
}
