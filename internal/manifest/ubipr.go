package manifest

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var ubiprName = regexp.MustCompile(`(?i)^C(\d{1,6})_S(\d{1,6})_I(\d{1,6})\.(jpe?g|png|bmp|tiff?)$`)

// A ubiprImage is named for its class, which is one eye, its session, and its number in that session.
type ubiprImage struct {
	path                   string
	class, session, number int
}

// UBIPr lists a folder of images named as in UBIPr and UBIRIS.v2, such as C1_S2_I3.jpg, by class, session and number.
// Classes 2k-1 and 2k are the right and left eyes of subject k. Other files are passed over.
//
// With papersChoice it keeps what the periocular paper does: the frontal images of the eyes that have them from two
// sessions. An image with no annotation beside it is taken to be frontal.
func UBIPr(dir string, papersChoice bool) ([]Row, error) {
	images, err := listUBIPr(dir)
	if err == nil && papersChoice {
		if images, err = frontalInTwoSessions(images); err == nil && len(images) == 0 {
			err = fmt.Errorf("%s: no eye has frontal images from two sessions", dir)
		}
	}
	if err != nil {
		return nil, err
	}
	rows := make([]Row, len(images))
	for i, im := range images {
		rows[i] = Row{Path: im.path, Subject: strconv.Itoa((im.class + 1) / 2), Eye: [...]string{Left, Right}[im.class%2], Line: i + 1}
	}
	return rows, nil
}

func listUBIPr(dir string) (images []ubiprImage, err error) {
	files, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	for _, file := range files {
		if parts := ubiprName.FindStringSubmatch(file.Name()); parts != nil {
			number := func(i int) int { n, _ := strconv.Atoi(parts[i]); return n }
			images = append(images, ubiprImage{filepath.Join(dir, file.Name()), number(1), number(2), number(3)})
		}
	}
	if images == nil {
		return nil, fmt.Errorf("%s is a folder with no image named like C1_S1_I1.jpg; give a manifest instead", dir)
	}
	order := func(a, b ubiprImage) int {
		return cmp.Or(cmp.Compare(a.class, b.class), cmp.Compare(a.session, b.session), cmp.Compare(a.number, b.number))
	}
	slices.SortStableFunc(images, order)
	for i := 1; i < len(images); i++ {
		if order(images[i-1], images[i]) == 0 {
			return nil, fmt.Errorf("%s and %s name the same image; keep one", images[i-1].path, images[i].path)
		}
	}
	return images, nil
}

func frontalInTwoSessions(images []ubiprImage) (kept []ubiprImage, err error) {
	sessions := map[int][]int{}
	for _, im := range images {
		path := strings.TrimSuffix(im.path, filepath.Ext(im.path)) + ".txt"
		annotation, err := os.ReadFile(path)
		frontal := os.IsNotExist(err)
		if err == nil {
			if frontal, err = isFrontal(string(annotation)); err != nil {
				return nil, fmt.Errorf("%s: %w", path, err)
			}
		} else if !frontal {
			return nil, err
		}
		if frontal {
			kept, sessions[im.class] = append(kept, im), slices.Compact(append(sessions[im.class], im.session))
		}
	}
	return slices.DeleteFunc(kept, func(im ubiprImage) bool { return len(sessions[im.class]) < 2 }), nil
}

// isFrontal reads an annotation: a line of names, then the values, all ended by semicolons. The field Size, which
// comes before the angles, has three values.
func isFrontal(annotation string) (bool, error) {
	header, body, _ := strings.Cut(strings.TrimSpace(annotation), "\n")
	fields := func(text string) []string { return strings.Split(strings.TrimRight(text, "; \r"), ";") }
	names, values := fields(header), fields(body)
	frontal := true
	for _, field := range []string{"PoseAngle", "GazeAngle"} {
		i := slices.IndexFunc(names, func(name string) bool { return strings.HasSuffix(strings.TrimSpace(name), field) })
		if i < 0 || len(values) != len(names)+2 {
			return false, fmt.Errorf("not a whole UBIPr annotation with a %s", field)
		}
		angle, err := strconv.ParseFloat(strings.TrimSpace(values[i+2]), 64)
		if err != nil {
			return false, fmt.Errorf("its %s is %.20q, not a number", field, strings.TrimSpace(values[i+2]))
		}
		frontal = frontal && angle == 0
	}
	return frontal, nil
}
