import pytest

from msot_jupyter import calibrate, find_chip, ops, read_application
from msot_jupyter.interfaces.cli import main
from tests.application.tables import launch, task, write


def model_of(shape, chip="910B3"):
    tensor = (shape, "FLOAT16", "ND")
    return ops.predict("Add", [tensor, tensor], [tensor], chip=chip, cache="in_model")


@pytest.fixture(scope="module")
def small():
    return model_of((1024, 1024))


@pytest.fixture(scope="module")
def path(tmp_path_factory, small):
    high = small.likely_us[1]
    rows = [
        launch(model_of((8192, 4096)).duration_us, shape="8192,4096"),  # the longest, but as predicted
        launch(small.duration_us),
        launch(high + 10),
        launch(high + 30),
        launch(500, "<b>Custom"),
        launch(5, shape="-1,1024"),
        task(300, "hcom_allReduce_", "HCCL"),
        task(40, "Add", "AI_CPU"),
    ]
    return write(tmp_path_factory.mktemp("run") / "op_summary.csv", rows)


@pytest.fixture(scope="module")
def application(path):
    return read_application(path)


def test_only_time_above_the_range_is_recoverable(application, small):
    kernels = application.kernels
    assert kernels["predicted_us"][1:4].tolist() == [small.duration_us] * 3
    assert kernels["recoverable_us"][:4].tolist() == pytest.approx([0, 0, 10, 30], abs=0.001)
    first = application.shapes.iloc[0]
    assert (first["output_shapes"], first["launches"], first["typical"], first["slowest"]) == (
        "1024,1024",
        3,
        2,
        3,
    )
    assert application.operators["op_type"].tolist() == ["Add", "<b>Custom", "hcom_allReduce_", "Add"]
    assert application.operators["recoverable_us"][0] == pytest.approx(40, abs=0.002)


def test_what_has_no_model_has_no_prediction(application):
    kernels = application.kernels
    assert kernels[["predicted_us", "recoverable_us"]][4:].isna().all(axis=None)
    assert kernels["no_prediction"][4:].tolist() == [
        "no model of this operator",
        "the shapes are incomplete",
        *["not on the AI Cores"] * 2,
    ]
    covered = kernels["duration_us"][:4].sum()
    assert application.coverage == pytest.approx(covered / (covered + 505))
    with pytest.raises(ValueError, match="has no prediction: no model of this operator"):
        application.model(4)


def test_each_shape_is_predicted_once_and_an_interrupt_keeps_what_was_done(tmp_path, monkeypatch):
    asked, predict = [], ops.predict

    def counted(op_type, inputs, *args, **options):
        asked.append(inputs[0].shape)
        if len(asked) == 2:
            raise KeyboardInterrupt
        return predict(op_type, inputs, *args, **options)

    monkeypatch.setattr(ops, "predict", counted)
    application = read_application(
        write(tmp_path / "t.csv", [launch(1, shape="64"), launch(9, shape="128")] * 50)
    )
    assert (len(application.measured), asked) == (100, [])
    with pytest.raises(KeyboardInterrupt):
        _ = application.kernels
    assert application.kernels["predicted_us"].notna().all()
    assert len(application.operators) == 1
    assert asked == [(128,), (64,), (64,)]


def test_a_model_that_fails_costs_only_its_own_prediction(path, monkeypatch):
    predict = ops.predict

    def failing(op_type, inputs, *args, **options):
        if inputs[0].shape == (8192, 4096):
            raise IndexError
        return predict(op_type, inputs, *args, **options)

    monkeypatch.setattr(ops, "predict", failing)
    kernels = read_application(path).kernels
    assert kernels["no_prediction"][0].startswith("its model failed: IndexError")
    assert kernels["predicted_us"][1:4].notna().all()


def test_a_shape_opens_its_launch_beside_its_model(application, small):
    view = application.report()
    view.fill()
    title, comparison = view.details(view.shapes.index[0]).views
    assert title.text() == "Row 2"
    assert [run.trace.duration_us for run in comparison.pair] == [
        small.duration_us,
        application.launch(2).duration_us,
    ]
    assert set(comparison.gaps["unit"]) >= {"MTE2", "VECTOR"}


def test_the_command_writes_a_page_in_which_names_stay_text(path, tmp_path, capsys):
    assert main(["view", str(path), "-o", str(tmp_path / "page.html")]) == 0
    shown, page = capsys.readouterr().out, (tmp_path / "page.html").read_text("utf-8")
    assert "40.0 µs could be recovered" in shown
    assert "Ascend910B3 (inferred from 1,800 MHz and 20 cube cores" in shown
    assert "&lt;b&gt;Custom" in page
    assert "<b>Custom" not in page
    assert "Measured against predicted" in page


def test_calibrate_fits_the_chip_to_an_application(tmp_path):
    board = find_chip("910B3").but(hbm_tb_per_s=1.1, parameters={"launch_ns": 3000})
    shapes = [(rows, 4096) for rows in (1, 64, 8192, 16384)]
    rows = [launch(model_of(shape, board).duration_us, shape=f"{shape[0]},4096") for shape in shapes]
    application = read_application(write(tmp_path / "t.csv", rows * 2))
    again = read_application(tmp_path, chip=calibrate(application).chip)
    before, after = (
        (at.kernels["predicted_us"] / at.kernels["duration_us"] - 1).abs().max()
        for at in (application, again)
    )
    assert after < 0.08 < 0.2 < before
