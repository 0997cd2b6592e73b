package daemon

import (
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"time"

	"go.temporal.io/sdk/worker"
	"go.temporal.io/server/common/authorization"
	"go.temporal.io/server/common/cluster"
	"go.temporal.io/server/common/config"
	"go.temporal.io/server/common/dynamicconfig"
	"go.temporal.io/server/common/log"
	"go.temporal.io/server/common/membership/static"
	"go.temporal.io/server/common/metrics"
	"go.temporal.io/server/common/persistence/sql/sqlplugin/sqlite"
	"go.temporal.io/server/common/primitives"
	"go.temporal.io/server/common/rpc/encryption"
	sqliteschema "go.temporal.io/server/schema/sqlite"
	"go.temporal.io/server/temporal"
	"go.uber.org/zap"
	"google.golang.org/protobuf/types/known/durationpb"

	"starter/internal/server"
)

const (
	clusterName = "starter"
	storeName   = "sqlite"
	// retention is how long the history of a finished run stays.
	retention = 365 * day
)

// startTemporal starts Temporal's four services in this process.
func (d *daemon) startTemporal() (stop func(), err error) {
	store := &config.SQL{
		PluginName:        sqlite.PluginName,
		DatabaseName:      uriPath(d.folder.Path(databaseFile)),
		ConnectAttributes: map[string]string{"journal_mode": "wal", "synchronous": "full", "busy_timeout": "10000"},
	}
	if err := createNamespace(store); err != nil {
		return nil, err
	}
	ports := d.endpoint.Ports
	settings := clusterConfig(store, ports.Frontend)
	hosts := map[primitives.ServiceName]static.Hosts{}
	for service, port := range map[primitives.ServiceName]server.Port{
		primitives.FrontendService: ports.Frontend,
		primitives.HistoryService:  ports.History,
		primitives.MatchingService: ports.Matching,
		primitives.WorkerService:   ports.Worker,
	} {
		settings.Services[string(service)] = config.Service{RPC: config.RPC{GRPCPort: int(port), BindOnIP: server.Host}}
		hosts[service] = static.SingleLocalHost(port.Address())
	}
	worker.SetBinaryChecksum("starter") // or the server's own workers hash the whole executable, for 0.2 s
	listening, dialing := d.authority.listening(d.use.note), d.authority.dialing()
	services, err := temporal.NewServer(
		temporal.WithConfig(settings),
		temporal.ForServices(temporal.DefaultServices),
		temporal.WithStaticHosts(hosts),
		temporal.WithDynamicConfigClient(tuning()),
		temporal.WithLogger(sharedLogger{log.NewZapLogger(d.log.WithOptions(zap.IncreaseLevel(zap.WarnLevel)))}),
		temporal.WithCustomMetricsHandler(metrics.NoopMetricsHandler),
		// Whoever holds a certificate owns the state folder, and may do anything.
		temporal.WithAuthorizer(authorization.NewNoopAuthorizer()),
		temporal.WithTLSConfigFactory(&encryption.FixedTLSConfigProvider{
			FrontendServerConfig:  listening,
			FrontendClientConfig:  dialing,
			InternodeServerConfig: listening,
			InternodeClientConfig: dialing,
		}),
	)
	if err == nil {
		err = services.Start()
	}
	if err != nil {
		return nil, fmt.Errorf("start Temporal: %w", err)
	}
	return func() { _ = services.Stop() }, nil
}

// sharedLogger hides the With method of zap's logger. Temporal derives a dozen loggers for each task
// queue, and With would give each its own buffers.
type sharedLogger struct{ log.Logger }

// dialFrontend connects the daemon's own clients to its Temporal.
func (d *daemon) dialFrontend(ctx context.Context, _ string) (net.Conn, error) {
	return (&tls.Dialer{Config: d.authority.dialing()}).DialContext(ctx, "tcp", d.endpoint.Ports.Frontend.Address())
}

// createNamespace writes the namespace straight into the database, unless it is there.
// Registering it with the running server would mean waiting for the server's cache of namespaces.
func createNamespace(store *config.SQL) error {
	namespace, err := sqliteschema.NewNamespaceConfig(clusterName, server.Namespace, false, server.Attributes())
	if err != nil {
		return err
	}
	namespace.Detail.Config.Retention = durationpb.New(retention)
	return sqliteschema.CreateNamespaces(store, namespace)
}

// clusterConfig describes a cluster of one. It names no HTTP, metrics or profiling port, so none opens.
func clusterConfig(store *config.SQL, frontend server.Port) *config.Config {
	return &config.Config{
		Persistence: config.Persistence{
			DefaultStore:     storeName,
			VisibilityStore:  storeName,
			NumHistoryShards: 1,
			DataStores:       map[string]config.DataStore{storeName: {SQL: store}},
		},
		ClusterMetadata: &cluster.Config{
			FailoverVersionIncrement: 10,
			MasterClusterName:        clusterName,
			CurrentClusterName:       clusterName,
			ClusterInformation: map[string]cluster.ClusterInformation{
				clusterName: {Enabled: true, InitialFailoverVersion: 1, RPCAddress: frontend.Address()},
			},
		},
		DCRedirectionPolicy: config.DCRedirectionPolicy{Policy: "noop"},
		PublicClient:        config.PublicClient{HostPort: frontend.Address()},
		Services:            map[string]config.Service{},
	}
}

// tuning trades Temporal's defaults, which protect a shared cluster, for one user's latency.
func tuning() dynamicconfig.StaticClient {
	const (
		unthrottled = 100_000
		longPoll    = 6 * time.Second
		// SQLite serves one task at a time, so more goroutines would only hold more stacks.
		taskWorkers = 32
	)
	return dynamicconfig.StaticClient{
		// Would report to version-info.temporal.io.
		dynamicconfig.EnableServerVersionCheck.Key(): false,

		dynamicconfig.EnableEagerWorkflowStart.Key():            true,
		dynamicconfig.EnableActivityEagerExecution.Key():        true,
		dynamicconfig.MatchingNumTaskqueueReadPartitions.Key():  1,
		dynamicconfig.MatchingNumTaskqueueWritePartitions.Key(): 1,
		// At the default of 20 polls a second, each activity in a sequence waits for the next poll.
		dynamicconfig.TransferProcessorMaxPollRPS.Key(): 2000,
		dynamicconfig.TimerProcessorMaxPollRPS.Key():    2000,
		// No timer fires sooner than this.
		dynamicconfig.TimerProcessorMaxTimeShift.Key(): 50 * time.Millisecond,
		// Or deleting a workflow that has just closed would wait for half a minute.
		dynamicconfig.TransferProcessorEnsureCloseBeforeDelete.Key(): false,
		// Runs of one estate share a workflow id, and one may follow another at once.
		dynamicconfig.WorkflowIdReuseMinimalInterval.Key(): time.Duration(0),

		// Each execution has task queues of its own, which take about 300 kB for as long as they are loaded.
		// A queue counts as idle from the start of its latest poll, so polls must be shorter than this.
		dynamicconfig.MatchingMaxTaskQueueIdleTime.Key():       longPoll + 2*time.Second,
		dynamicconfig.MatchingLongPollExpirationInterval.Key(): longPoll,
		dynamicconfig.MatchingGetUserDataLongPollTimeout.Key(): longPoll,
		// Workflows that have ended stay in this cache. One that is in use is never evicted.
		dynamicconfig.HistoryCacheHostLevelMaxSize.Key(): 512,
		// The server would list each execution's worker for five minutes after its end.
		dynamicconfig.WorkerHeartbeatsEnabled.Key(): false,

		dynamicconfig.TransferProcessorSchedulerWorkerCount.Key():               taskWorkers,
		dynamicconfig.TimerProcessorSchedulerWorkerCount.Key():                  taskWorkers,
		dynamicconfig.VisibilityProcessorSchedulerWorkerCount.Key():             taskWorkers,
		dynamicconfig.ReplicationProcessorSchedulerWorkerCount.Key():            1,
		dynamicconfig.ReplicationLowPriorityProcessorSchedulerWorkerCount.Key(): 1,

		dynamicconfig.FrontendRPS.Key():                                  unthrottled,
		dynamicconfig.FrontendMaxNamespaceRPSPerInstance.Key():           unthrottled,
		dynamicconfig.FrontendMaxNamespaceVisibilityRPSPerInstance.Key(): unthrottled,
		dynamicconfig.HistoryRPS.Key():                                   unthrottled,
		dynamicconfig.MatchingRPS.Key():                                  unthrottled,

		// Each would start a workflow of its own while the first run is waiting.
		dynamicconfig.HistoryScannerEnabled.Key():   false,
		dynamicconfig.TaskQueueScannerEnabled.Key(): false,
	}
}
