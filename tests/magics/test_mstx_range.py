COPY_IN = '%%mstx_range "copy in" --on lesson\nx.load(source)'
COMPUTE = '%%mstx_range compute --on lesson\nx = vcadd(x, Tensor("UB"), 64)()[0]'
COPY_OUT = '%%mstx_range copy-out --on lesson\nTensor("GM").load(x)'
START = '%%kpp lesson --timing mskpp\nsource, x = Tensor("GM", "FP16", [4096], "ND"), Tensor("UB", buffers=2)'


def test_a_cell_is_one_range(cell):
    shown = cell("%%mstx_range setup --timing mskpp\nscalar_work(1850)")
    assert shown.startswith("setup: 1")
    assert "SCALAR 100%" in shown


def test_cells_build_one_model(shell, cell):
    for source in (START, COPY_IN, COMPUTE):
        cell(source)
    assert "1 instruction" in cell(COPY_OUT)
    lesson = shell.user_ns["lesson"]
    assert lesson.timing == "mskpp"
    assert lesson.ranges.name.tolist() == ["copy in", "compute", "copy-out"]
    assert lesson.events.start_us.tolist()[1:] == lesson.events.end_us.tolist()[:-1]


def test_running_a_cell_again_winds_the_model_and_its_tensors_back(shell, cell):
    for source in (START, COPY_IN, COMPUTE, COPY_OUT):
        cell(source)
    whole = shell.user_ns["lesson"]
    assert "dropped 'copy-out'" in cell(COMPUTE)
    assert "dropped" not in cell(COMPUTE)
    assert shell.user_ns["lesson"].events.equals(whole.events[:2])
    assert "dropped 'compute'" in cell(COPY_IN)
    cell(COMPUTE)
    cell(COPY_OUT)
    assert shell.user_ns["lesson"].events.equals(whole.events)


def test_a_failed_cell_changes_nothing(shell, cell):
    for source in (START, COPY_IN, COMPUTE):
        cell(source)
    cell(f"{COMPUTE}\nx.load(source[:8])\n1 / 0", fails=True)
    cell("%%kpp other\nx.load(source[:16])")
    cell(COPY_OUT)
    assert shell.user_ns["lesson"].events.bytes.dropna().tolist() == [8192, 128]


def test_a_new_name_starts_a_model_and_a_foreign_one_is_refused(shell, cell):
    cell("%%mstx_range a --on fresh\nscalar_work(5)")
    cell("%%mstx_range b --on fresh\nscalar_work(5)")
    assert len(shell.user_ns["fresh"].events) == 2
    cell("part = fresh.within('a')")
    assert "cannot be continued" in cell("%%mstx_range c --on part\nscalar_work(5)", fails=True)
    assert "own Chip" in cell("%%mstx_range c --on fresh\nwith Chip():\n    scalar_work(5)", fails=True)


def test_a_range_pushed_in_one_cell_is_popped_in_the_next(shell):
    shell.run_cell_magic("mstx_range", "a --on steps --quiet", "mstx.range_push('both')\nscalar_work(5)")
    shell.run_cell_magic("mstx_range", "b --on steps --quiet", "scalar_work(5)\nmstx.range_pop()")
    shell.run_cell_magic("mstx_range", "c --on steps --quiet", "scalar_work(5)")
    assert len(shell.user_ns["steps"].within("both").events) == 2
