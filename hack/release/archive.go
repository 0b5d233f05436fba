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
	// link, if set, makes the entry a symbolic link to that path.
	link string
}

// writeTarGz gives the same bytes for the same entries.
func writeTarGz(w io.Writer, modified time.Time, entries ...entry) error {
	compressed := gzip.NewWriter(w)
	archive := tar.NewWriter(compressed)
	for _, e := range entries {
		// A name that ends in a slash makes a folder.
		header := &tar.Header{Name: e.name, Mode: e.mode, Size: int64(len(e.content)), ModTime: modified}
		if e.link != "" {
			header.Typeflag, header.Linkname = tar.TypeSymlink, e.link
		}
		if err := archive.WriteHeader(header); err != nil {
			return err
		}
		if _, err := archive.Write(e.content); err != nil {
			return err
		}
	}
	return errors.Join(archive.Close(), compressed.Close())
}
