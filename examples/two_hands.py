"""Two hands carry a beam that is too heavy for one."""

from vrworkbench.api import Part, Pose, Scene, Session

floor = Part("floor", box=(2, 2, 0.1), pose=Pose((0, 0, -0.05)), fixed=True)
beam = Part("beam", box=(1, 0.1, 0.1), pose=Pose((0, 0, 0.05)), mass=45)

with Session(Scene((floor, beam))) as session:
    for name, x in (("left", -0.1), ("right", 0.1)):
        hand = session.hand(name)
        hand.grab("beam", at=Pose((x, 0, 0.05)))
        hand.move_to(Pose((x, 0, 0.35)), seconds=1)
        for event in session.run(2):
            if event.kind == "grabbed":
                print(f"{event.time:.0f} s: {event.hand} takes the {event.parts[0]}")
        print(f"The beam is {session.pose('beam').position[2]:.2f} m up.")
