package app

import logsapi "k8s.io/component-base/logs/api/v1"

// logFlags begins an error of the library's, which names fields and not flags.
const logFlags = "--logging-format, -v or --vmodule"

// highestVerbosity is the last level at which client-go logs no bodies, which can hold tokens and Secrets' data.
const highestVerbosity = 7

func limitVerbosity(config *logsapi.LoggingConfiguration) {
	config.Verbosity = min(config.Verbosity, highestVerbosity)
	for i := range config.VModule {
		config.VModule[i].Verbosity = min(config.VModule[i].Verbosity, highestVerbosity)
	}
}
