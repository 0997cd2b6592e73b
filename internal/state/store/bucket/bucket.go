// Package bucket is a store in S3 or Google Cloud Storage. docs/internals/ledger.md has its layout.
package bucket

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"maps"
	"net/url"
	"path"
	"slices"
	"strings"

	"cloud.google.com/go/storage"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"gocloud.dev/blob"
	_ "gocloud.dev/blob/gcsblob" // gs://
	_ "gocloud.dev/blob/s3blob"  // s3://
	"golang.org/x/sync/errgroup"

	"starter/internal/base/lists"
	"starter/internal/state/store"
)

const (
	// atOnce is how many objects are read or deleted together.
	atOnce = 16
	// writerKey, in the metadata of an object that had to be new, tells its writer from any other.
	writerKey = "starter-writer"
)

// Bucket is a store.Store.
type Bucket struct {
	objects *blob.Bucket
	prefix  string
}

// Open returns the store at s3://BUCKET/PREFIX or gs://BUCKET/PREFIX. The query is gocloud.dev's.
func Open(ctx context.Context, address string) (*Bucket, error) {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Host == "" || parsed.Scheme != "s3" && parsed.Scheme != "gs" {
		return nil, errors.New("write s3://BUCKET/PREFIX or gs://BUCKET/PREFIX")
	}
	b := &Bucket{prefix: strings.TrimPrefix(strings.Trim(parsed.Path, "/")+"/", "/")}
	parsed.Path = ""
	if query := parsed.Query(); parsed.Scheme == "s3" && !query.Has("response_checksum_validation") {
		// Or the SDK prints a warning for each object that comes without a checksum.
		query.Set("response_checksum_validation", "when_required")
		parsed.RawQuery = query.Encode()
	}
	b.objects, err = blob.OpenBucket(ctx, parsed.String())
	return b, err
}

// Put implements store.Store.
func (b *Bucket) Put(key string, data []byte) error {
	return request(key, func(ctx context.Context) error {
		return b.objects.WriteAll(ctx, b.prefix+key, data, &blob.WriterOptions{ContentType: contentType})
	})
}

const contentType = "application/octet-stream"

// Create implements store.Store. A write whose reply is lost is sent again, and then finds the key
// taken by itself. So the object says who wrote it.
func (b *Bucket) Create(key string, data []byte) error {
	writer := rand.Text()
	err := request(key, func(ctx context.Context) error {
		return b.objects.WriteAll(ctx, b.prefix+key, data, &blob.WriterOptions{ContentType: contentType, IfNotExist: true, Metadata: map[string]string{writerKey: writer}})
	})
	if !errors.Is(err, fs.ErrExist) {
		return err
	}
	var existing *blob.Attributes
	switch unread := request(key, func(ctx context.Context) (err error) {
		existing, err = b.objects.Attributes(ctx, b.prefix+key)
		return err
	}); {
	case errors.Is(unread, fs.ErrNotExist): // It has been deleted since.
		return err
	case unread == nil && existing.Metadata[writerKey] != writer:
		return err
	default:
		return unread
	}
}

func (b *Bucket) read(key string) (data []byte, err error) {
	err = request(key, func(ctx context.Context) (err error) {
		data, err = b.objects.ReadAll(ctx, b.prefix+key)
		return err
	})
	return data, err
}

// List implements store.Store.
func (b *Bucket) List(folder string) ([]string, error) {
	found, err := b.list(folder, "/", "")
	names := lists.Map(found, func(object *blob.ListObject) string { return strings.TrimSuffix(object.Key, "/") })
	slices.Sort(names)
	return names, err
}

// list returns what is under folder and sorts after the name after. Keys are relative to folder.
func (b *Bucket) list(folder, delimiter, after string) (found []*blob.ListObject, err error) {
	err = request(folder, func(ctx context.Context) (err error) {
		found, err = b.listOnce(ctx, folder, delimiter, after)
		return err
	})
	return found, err
}

func (b *Bucket) listOnce(ctx context.Context, folder, delimiter, after string) ([]*blob.ListObject, error) {
	prefix := b.prefix + strings.TrimPrefix(folder+"/", "/")
	objects := b.objects.List(&blob.ListOptions{Prefix: prefix, Delimiter: delimiter, BeforeList: func(as func(any) bool) error {
		var amazon *s3.ListObjectsV2Input
		var google *storage.Query
		switch {
		case after == "":
		case as(&amazon):
			amazon.StartAfter = new(prefix + after)
		case as(&google):
			google.StartOffset = prefix + after
		}
		return nil
	}})
	var found []*blob.ListObject
	for {
		object, err := objects.Next(ctx)
		if err == io.EOF { //nolint:errorlint // a cut connection wraps io.EOF, and is no end of the list
			return found, nil
		} else if err != nil {
			return nil, err
		}
		if object.Key = strings.TrimPrefix(object.Key, prefix); object.Key > after {
			found = append(found, object)
		}
	}
}

// Delete implements store.Store.
func (b *Bucket) Delete(key string) error {
	var deletions errgroup.Group
	deletions.SetLimit(atOnce)
	folders := map[string]bool{}
	for _, folder := range []string{partsOf(key), key} {
		found, err := b.list(folder, "", "")
		if err != nil {
			return errors.Join(err, deletions.Wait())
		}
		for _, object := range found {
			name := folder + "/" + object.Key
			deletions.Go(func() error { return b.remove(name) })
			for above := path.Dir(name); len(above) >= len(folder); above = path.Dir(above) {
				folders[above+"/"] = true
			}
		}
	}
	err := deletions.Wait()
	// A service that keeps objects in real folders goes on listing an empty one.
	for _, folder := range slices.Backward(slices.Sorted(maps.Keys(folders))) {
		err = errors.Join(err, b.remove(folder))
	}
	return errors.Join(err, b.remove(key))
}

func (b *Bucket) remove(key string) error {
	return store.UnlessMissing(request(key, func(ctx context.Context) error { return b.objects.Delete(ctx, b.prefix+key) }))
}
