package worker

import (
	"context"
	"os"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/temporal"

	"starter/internal/base/backoff"
	"starter/internal/plan/outline"
	"starter/internal/run/estate"
	"starter/internal/run/installation"
	"starter/internal/run/job"
	"starter/internal/run/schedule"
	"starter/internal/server"
	"starter/workflows"
)

const (
	heartbeatInterval = workflows.HostTimeout / 6
	// lost is the status of a job that has been left to the next worker.
	lost outline.Status = "lost"
)

// host is the activity that lasts as long as a worker carries a run.
func (s *Service) host(ctx context.Context, hosting workflows.Hosting) (workflows.Outcome, error) {
	defer s.track(hosting.Run)()
	// The activity's own context is not used, since it also ends when a drain begins, and when one heartbeat is slow.
	token := activity.GetInfo(ctx).TaskToken
	ctx, release := context.WithCancel(s.jobs)
	defer release()
	go func() {
		defer release()
		s.beat(ctx, token)
	}()
	began := time.Now()
	s.Log.Info("took a job", "run", hosting.Run)
	answer, err := job.Spawn(ctx, job.Order{Hosting: hosting, Worker: s.Name}, s.Env)
	outcome, status := answer.Outcome, answer.Status
	switch {
	case err != nil:
		status = lost
		s.Log.Warn("left the run to the next worker", "run", hosting.Run, "cause", err)
	case outcome.Pinned != "":
		s.Log.Info("passed the run to the worker that has its files", "run", hosting.Run, "queue", outcome.Pinned)
		return outcome, nil
	default:
		if outcome.Run != "" && status == outline.Succeeded {
			if err := s.Installation.Pack(outcome.Run); err != nil {
				s.Log.Warn("cannot pack the run's files", "run", hosting.Run, "cause", err)
			}
		}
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
		if cancel(); server.NotFound(err) || temporal.IsCanceledError(err) {
			return
		}
	}
}

// maintain removes the files of old runs, and looks after the schedules, at once and then every hour.
func (s *Service) maintain() {
	for hour := 0; hour == 0 || backoff.Sleep(s.jobs, time.Hour) == nil; hour++ {
		names, _ := schedule.Names(s.Installation) // a store that fails is tried again in an hour
		for _, name := range names {
			daily := hour%24 == 0
			if err := schedule.Maintain(s.jobs, s.Installation, s.Temporal, name, daily); err != nil {
				s.Log.Warn("a schedule needs attention", "schedule", name, "cause", err)
			}
		}
		trees, _ := os.ReadDir(s.Installation.Home.Path(installation.TreesFolder)) // there may be none yet
		for _, tree := range trees {
			if err := job.Sweep(s.Installation, tree); err != nil {
				s.Log.Warn("cannot remove a run's files", "run", tree.Name(), "cause", err)
			}
		}
	}
}

// closeLost keeps Temporal from showing a run as running for more than a few seconds after its worker has died.
func (s *Service) closeLost() {
	for backoff.Sleep(s.jobs, 3*time.Second) == nil {
		if err := estate.CloseLost(s.jobs, s.Installation, s.Temporal); err != nil && s.jobs.Err() == nil {
			s.Log.Warn("cannot close the workflow of a lost run", "cause", err)
		}
	}
}
