package main

import (
	"archive/tar"
	"compress/gzip"
	"errors"
	"io"
	"time"
)

// entry is a file in an archive.
type entry struct {
	name    string
	mode    int64
	content []byte
}

// writeTarGz gives the same bytes for the same entries.
func writeTarGz(w io.Writer, modified time.Time, entries ...entry) error {
	compressed := gzip.NewWriter(w)
	archive := tar.NewWriter(compressed)
	for _, e := range entries {
		// A name that ends in a slash makes a folder.
		if err := archive.WriteHeader(&tar.Header{Name: e.name, Mode: e.mode, Size: int64(len(e.content)), ModTime: modified}); err != nil {
			return err
		}
		if _, err := archive.Write(e.content); err != nil {
			return err
		}
	}
	return errors.Join(archive.Close(), compressed.Close())
}
