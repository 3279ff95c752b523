# Draws each imported game file as it comes, and writes what Godot has made of it.
extends SceneTree


func _initialize():
	var camera = Camera3D.new()
	var sun = DirectionalLight3D.new()
	var sky = Sky.new()
	sky.sky_material = ProceduralSkyMaterial.new()
	sky.radiance_size = Sky.RADIANCE_SIZE_32
	camera.fov = 28
	camera.environment = Environment.new()
	camera.environment.sky = sky
	camera.environment.background_mode = Environment.BG_SKY
	camera.look_at_from_position(Vector3(1.35, 1.35, 2.1), Vector3(0, 0.5, 0))
	sun.look_at_from_position(Vector3(0.5, 3, 2.5), Vector3.ZERO)
	root.add_child(camera)
	root.add_child(sun)
	var found = {}
	for file in OS.get_cmdline_user_args():
		var prop = load("res://" + file).instantiate()
		root.add_child(prop)
		for frame in 4:
			await RenderingServer.frame_post_draw
		root.get_texture().get_image().save_png("res://" + file.get_basename() + ".png")
		var meshes = prop.find_children("*", "MeshInstance3D", true, false)
		var shapes = prop.find_children("*", "CollisionShape3D", true, false)
		found[file] = {
			"shown": meshes.filter(func(m): return m.is_visible_in_tree()).map(func(m): return m.name),
			"lightmaps": meshes.all(func(m): return m.mesh.surface_get_format(0) & Mesh.ARRAY_FORMAT_TEX_UV2),
			"convex": shapes.filter(func(s): return s.shape is ConvexPolygonShape3D).size(),
			"calls": root.get_render_info(Viewport.RENDER_INFO_TYPE_VISIBLE, Viewport.RENDER_INFO_DRAW_CALLS_IN_FRAME),
		}
		prop.free()
	FileAccess.open("res://found.json", FileAccess.WRITE).store_string(JSON.stringify(found))
	quit()
