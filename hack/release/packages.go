package main

import (
	"io"

	"github.com/goreleaser/nfpm/v2"
	_ "github.com/goreleaser/nfpm/v2/deb" // each registers its format
	_ "github.com/goreleaser/nfpm/v2/rpm"
)

func writePackage(w io.Writer, b build, format string) error {
	variables := map[string]string{"ARCH": b.arch, "VERSION": b.version, "PROGRAMS": b.dir}
	config, err := nfpm.ParseFileWithEnvMapping("build/packages/nfpm.yaml", func(name string) string { return variables[name] })
	if err != nil {
		return err
	}
	info, err := config.Get(format)
	if err != nil {
		return err
	}
	info.MTime, info.RPM.BuildHost = b.time, "localhost"
	packager, err := nfpm.Get(format)
	if err != nil {
		return err
	}
	return packager.Package(nfpm.WithDefaults(info), w)
}
