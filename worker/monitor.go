package worker

import (
	"context"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"go.temporal.io/sdk/client"

	"starter/internal/host/transport"
	"starter/internal/plan/outline"
	"starter/internal/run/installation"
	"starter/internal/state/store"
)

// Monitor serves a service's /metrics and /healthz.
type Monitor struct {
	http.ServeMux
	Draining atomic.Bool

	service *Service
}

// NewMonitor returns the monitor of a service that has not started yet.
func NewMonitor(service *Service) *Monitor {
	m := &Monitor{service: service}
	ended := prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: "starter_worker_jobs_total", Help: "Runs, resumes and dry runs that have ended on this worker, by status.",
	}, []string{"status"})
	for _, status := range []outline.Status{outline.Succeeded, outline.Failed, outline.Waiting, outline.Unknown, outline.Cancelled, outline.Skipped, lost} {
		ended.WithLabelValues(string(status)) // an alert on a rise needs the zero before it
	}
	took := prometheus.NewHistogram(prometheus.HistogramOpts{
		Name: "starter_worker_job_seconds", Help: "How long jobs have taken on this worker.", Buckets: prometheus.ExponentialBuckets(1, 3, 10),
	})
	service.Ended = func(status outline.Status, duration time.Duration) {
		ended.WithLabelValues(string(status)).Inc()
		took.Observe(duration.Seconds())
	}
	registry := prometheus.NewRegistry()
	registry.MustRegister(ended, took, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}),
		prometheus.NewGaugeFunc(prometheus.GaugeOpts{Name: "starter_worker_jobs", Help: "Jobs that this worker is carrying now."},
			func() float64 { return float64(service.Running()) }))
	m.Handle("GET /metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{}))
	m.HandleFunc("GET /healthz", func(w http.ResponseWriter, r *http.Request) {
		if problem := m.problem(r.Context()); problem != "" {
			http.Error(w, problem, http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(w, "ok")
	})
	return m
}

// problem says why the worker could not take a run now. It names no address, since anybody may ask.
func (m *Monitor) problem(ctx context.Context) string {
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	if m.Draining.Load() {
		return "draining"
	}
	if _, err := m.service.Temporal.CheckHealth(ctx, &client.CheckHealthRequest{}); err != nil {
		return "Temporal does not answer"
	}
	// A store keeps trying for far longer than a health check may take.
	if _, err := transport.Await(ctx, func() ([]byte, error) {
		return store.Get(m.service.Installation.Ledger.Store, installation.KeyCheck)
	}); err != nil {
		return "the store does not answer"
	}
	return ""
}
