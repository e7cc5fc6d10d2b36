import com.xxl.job.core.context.XxlJobHelper;
import com.xxl.job.core.executor.XxlJobExecutor;
import com.xxl.job.core.handler.IJobHandler;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;

/** An ordinary XXL-JOB executor. Arguments: admin addresses, token, app, port, folder. */
public class Main {
  public static void main(String[] args) throws Exception {
    Path folder = Path.of(args[4]);
    XxlJobExecutor.registryJobHandler("work", new IJobHandler() {
      @Override
      public void execute() throws Exception {
        String name = XxlJobHelper.getJobParam();
        Files.writeString(
            folder.resolve("starts"), name + "\n", StandardOpenOption.CREATE, StandardOpenOption.APPEND);
        XxlJobHelper.log(
            "began {} as {}/{}", name, XxlJobHelper.getShardIndex(), XxlJobHelper.getShardTotal());
        if (name.equals("fail")) {
          throw new IllegalStateException("out of stock");
        }
        while (name.startsWith("held") && !Files.exists(folder.resolve(name))) {
          Thread.sleep(20);
        }
        XxlJobHelper.log("ended {}", name);
        XxlJobHelper.handleSuccess("did " + name);
      }
    });
    XxlJobExecutor executor = new XxlJobExecutor();
    executor.setAdminAddresses(args[0]);
    executor.setAccessToken(args[1]);
    executor.setAppname(args[2]);
    executor.setIp("127.0.0.1");
    executor.setPort(Integer.parseInt(args[3]));
    executor.setLogPath(folder.resolve("logs").toString());
    executor.start();
    Thread.currentThread().join();
  }
}
