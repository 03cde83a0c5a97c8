import pytest

from ageaudit.engine.errors import AuditError


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("x_min,y_min,x_max,y_max", "10,20,110,140"),
        ("xmin,xmax,ymin,ymax", "10.2,109.9,20,140"),
        ("face_x0,face_y0,face_x1,face_y1", "10,20,110,140"),
        ("x1,y1,x2,y2", "10,20,110,140"),
        ("top,right,bottom,left", "20,110,140,10"),
        ("bbox_x,bbox_y,bbox_w,bbox_h", "10,20,100,120"),
        ("faceRectangle.left,faceRectangle.top,faceRectangle.width,faceRectangle.height", "10,20,100,120"),
        (
            "person_x0,person_y0,person_x1,person_y1,face_x0,face_y0,face_x1,face_y1",
            "0,0,300,900,10,20,110,140",
        ),
    ],
)
def test_the_usual_forms_of_a_box(read, header, cells):
    labels = read(f"file,age,{header}\na.jpg,9,{cells}\n")
    assert labels.rows["box"].tolist() == ["10,20,110,140"]
    assert labels.attributes.columns.empty


@pytest.mark.parametrize("header", ["x,y,dx,dy,z,w", "x1,y1,x2,y2,x3,y3"])
def test_landmarks_and_adience_offsets_are_no_box(read, header):
    assert read(f"file,age,{header}\na.jpg,9,50,60,20,30,5,5\n").rows["box"].tolist() == [None]


def test_boxes_can_be_named_or_ignored(read):
    table = "file,age,l,o,r,u\na.jpg,9,1,2,30,40\n"
    assert read(table, box_columns="l, o, r, u").rows["box"].tolist() == ["1,2,30,40"]
    assert read("file,age,x,y,w,h\na.jpg,9,.1,.1,.5,.5\n", box_columns="none").rows["box"].tolist() == [None]
    with pytest.raises(AuditError, match="four columns"):
        read(table, box_columns="l,o")


def test_each_box_in_a_photo_is_a_row(read):
    lines = [
        "file,age,face_x0,face_y0,face_x1,face_y1",
        *("a.jpg,19,680,270,780,390", "a.jpg,19,680,270,780,390"),
        *("a.jpg,-1,-3,180,420,470", "a.jpg,40,-1,-1,-1,-1"),
        *("b.jpg,7,,,,", "b.jpg,7,-1,-1,-1,-1"),
    ]
    assert read("\n".join(lines)).rows[["file", "box", "outcome"]].to_numpy().tolist() == [
        ["a.jpg", "680,270,780,390", "ok"],
        ["a.jpg", "-3,180,420,470", "unlabelled"],
        ["a.jpg", None, "bad_label"],
        ["b.jpg", None, "ok"],
    ]


@pytest.mark.parametrize(
    ("cells", "message"), [("0.1,0.2,0.5,1.02", "fractions"), ("300,20,100,120", "row 2 is reversed")]
)
def test_a_box_that_is_not_corners_in_pixels_is_refused(read, cells, message):
    with pytest.raises(AuditError, match=f"{message}.*--box-columns"):
        read(f"file,age,x1,y1,x2,y2\na.jpg,9,{cells}\n")
