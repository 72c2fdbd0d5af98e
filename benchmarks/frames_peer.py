"""Panda3D's frame for the same work as in frames.py, less the shadows. It runs in a process of its own."""

import multiprocessing
import time

import numpy as np


def panda_frames(places, views, count):
    """Each frame's processor time, in milliseconds."""
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        return pool.apply(_frames, (places, views, count))


def _cube(core):
    data = core.GeomVertexData("cube", core.GeomVertexFormat.get_v3(), core.Geom.UH_static)
    writer = core.GeomVertexWriter(data, "vertex")
    for corner in range(8):
        writer.add_data3(*(0.02 * (corner >> axis & 1) - 0.01 for axis in range(3)))
    triangles = core.GeomTriangles(core.Geom.UH_static)
    for a, b, c, d in ((0, 2, 3, 1), (4, 5, 7, 6), (0, 1, 5, 4), (2, 6, 7, 3), (0, 4, 6, 2), (1, 3, 7, 5)):
        triangles.add_vertices(a, b, c)
        triangles.add_vertices(a, c, d)
    geometry, node = core.Geom(data), core.GeomNode("cube")
    geometry.add_primitive(triangles)
    node.add_geom(geometry)
    return node


def _frames(places, views, count):
    from panda3d import core

    core.load_prc_file_data("", "sync-video false\nnotify-level error")
    pipe = core.GraphicsPipeSelection.get_global_ptr().make_module_pipe("p3headlessgl")
    engine = core.GraphicsEngine.get_global_ptr()
    properties = core.FrameBufferProperties()
    properties.set_rgb_color(True)
    properties.set_depth_bits(24)
    size = core.WindowProperties.size(2048, 1024)
    buffer = engine.make_output(pipe, "views", 0, properties, size, core.GraphicsPipe.BF_refuse_window)
    assert buffer.get_gsg().get_driver_renderer() == "NOOP", "Panda3D did not get the same driver"
    root, combiner = core.NodePath("root"), core.RigidBodyCombiner("parts")
    group = root.attach_new_node(combiner)
    nodes = [group.attach_new_node(_cube(core)) for _ in places]
    for node, place in zip(nodes, places.tolist(), strict=True):
        node.set_pos(*place)
    combiner.collect()
    for number in range(views):
        camera = root.attach_new_node(core.Camera("eye", core.PerspectiveLens(90, 90)))
        camera.set_pos_hpr((0.064 * (number % 2), -0.8, 0.75), (90 * (number // 2), 0, 0))
        left, bottom = number % 4 / 4, number // 4 / 2
        buffer.make_display_region(left, left + 0.25, bottom, bottom + 0.5).set_camera(camera)
    poses, times = np.hstack((places, np.tile((0, 0, 0, 1.0), (len(places), 1)))), []
    for _ in range(count + 10):
        poses[:, 2] += 1e-4
        began = time.thread_time()
        for node, (x, y, z, qx, qy, qz, qw) in zip(nodes, poses.tolist(), strict=True):
            node.set_pos_quat((x, y, z), core.Quat(qw, qx, qy, qz))
        engine.render_frame()
        times.append(time.thread_time() - began)
    return 1000 * np.array(times[10:])
